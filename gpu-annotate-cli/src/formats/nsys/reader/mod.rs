//! Reads the SQLite export of a profile.
//!
//! An export's rows are whole ranges and calls, in several tables and in no order. Each table has a
//! file here that adds its rows to a [`Session`](session::Session), and [`profile`] calls them in turn.

mod calls;
mod clock;
mod database;
mod devices;
mod diagnostics;
mod export;
mod functions;
mod graphs;
mod ids;
mod late_fields;
mod memory;
mod names;
mod nested_names;
mod nvtx;
mod payloads;
mod processes;
mod profile;
mod ranks;
mod session;
mod work;

pub use processes::add_processes;
pub use profile::Profile;

use super::detect::is_sqlite;
use crate::io::input::Input;
use crate::model::Problem;
use database::{Database, NotAnExport};
use indicatif::ProgressBar;
use std::path::Path;

/// Reads a report or an export that has at least one process.
pub fn read(input: Input, progress: &ProgressBar) -> Result<Profile, Problem> {
    let path = input.path.clone();
    let profile = Database::open(input, progress)
        .and_then(|database| profile::read(&database, &path))
        .map_err(|error| Problem::bad_input(&path, database::explain(error)))?;
    if profile.processes.is_empty() {
        let cause = "the profile has no NVTX range and no work of a GPU; \
                     record with `nsys profile -t cuda,nvtx`";
        return Err(Problem::note(&path, cause));
    }
    Ok(profile)
}

/// Whether a file that is named like an export is something else. One that cannot be read is taken
/// to be an export, so that the user hears why it cannot.
pub fn is_other_database(path: &Path) -> bool {
    Input::peek(path).is_ok_and(|input| {
        let is_other = |error: anyhow::Error| error.is::<NotAnExport>();
        !is_sqlite(&input) || Database::open(input, &ProgressBar::hidden()).is_err_and(is_other)
    })
}
