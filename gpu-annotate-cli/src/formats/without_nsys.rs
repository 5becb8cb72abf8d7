//! What stands in for the reader of Nsight Systems' profiles in a build without it.

use crate::io::input::Input;
use crate::model::Problem;
use crate::model::Source;
use indicatif::ProgressBar;
use std::path::Path;

const CAUSE: &str = "this build reads no profiles of Nsight Systems; \
                     install gpu-annotate-cli with its default features";

pub fn open(input: Input, _: &ProgressBar) -> Result<Vec<Box<dyn Source>>, Problem> {
    Err(Problem::bad_input(&input.path, CAUSE))
}

pub fn to_trace(input: Input, _: &ProgressBar) -> Result<Input, Problem> {
    Err(Problem::bad_input(&input.path, CAUSE))
}

pub fn is_foreign(_: &Path) -> bool {
    false
}
