//! Stands in for the reader in a build without the feature `nsys`, and so without SQLite.

use crate::formats::format::Opened;
use crate::io::input::Input;
use crate::model::Problem;
use indicatif::ProgressBar;
use std::path::Path;

pub enum Profile {}

pub fn read(input: Input, _: &ProgressBar) -> Result<Profile, Problem> {
    let cause = "this build reads no profiles of Nsight Systems; \
                 install gpu-annotate-cli with its default features";
    Err(Problem::bad_input(&input.path, cause))
}

pub fn add_processes(_: Vec<Profile>, _: &mut Opened) {}

pub fn is_other_database(_: &Path) -> bool {
    false
}
