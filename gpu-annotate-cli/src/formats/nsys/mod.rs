//! Profiles of Nsight Systems as sources of events. docs/nsys.md says how they are read.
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
mod nvtx;
mod payloads;
mod processes;
mod profile;
mod ranks;
mod session;
mod work;

use processes::join;
use profile::Profile;

use crate::formats::perfetto::convert;
use crate::io::input::Input;
use crate::model::{Problem, Source};
use database::{Database, Foreign};
use indicatif::ProgressBar;

/// Reads a report or an export that has at least one process.
fn read(input: Input, progress: &ProgressBar) -> Result<Profile, Problem> {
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

pub fn open(input: Input, progress: &ProgressBar) -> Result<Vec<Box<dyn Source>>, Problem> {
    Ok(join(vec![read(input, progress)?], None, &mut Vec::new()))
}

/// The same as a trace of ours, which Perfetto opens.
pub fn to_trace(input: Input, progress: &ProgressBar) -> Result<Input, Problem> {
    let path = input.path.clone();
    let trace = convert::write(&open(input, progress)?);
    let input = trace.and_then(|file| Input::new(&path, file));
    input.map_err(|error| Problem::bad_input(&path, error))
}

/// Whether a file that is named like an export is something else. One that cannot be read is not.
pub fn is_foreign(path: &std::path::Path) -> bool {
    let hidden = ProgressBar::hidden();
    Input::open(path, &hidden).is_ok_and(|input| {
        let is_other = |error: anyhow::Error| error.is::<Foreign>();
        !input.is_sqlite() || Database::open(input, &hidden).is_err_and(is_other)
    })
}
