//! Profiles of Nsight Systems as sources of events. docs/nsys.md says how they are read.
//!
//! An export's rows are whole ranges and calls, in several tables and in no order. So each
//! process's are loaded into a [`Timeline`](timeline::Timeline), which tells them in order of time.

mod cuda;
mod database;
mod export;
mod nvtx;
mod session;
mod timeline;

use crate::formats::perfetto::convert;
use crate::io::input::Input;
use crate::model::Problem;
use crate::model::Source;
use database::{Database, Foreign};
use indicatif::ProgressBar;
use session::Session;
use std::path::Path;

/// The processes of a report or an export: at least one.
pub fn open(input: Input, progress: &ProgressBar) -> Result<Vec<Box<dyn Source>>, Problem> {
    let path = input.path.clone();
    let load = || {
        let database = Database::open(input, progress)?;
        let mut session = Session::new(&database)?;
        nvtx::load(&database, &mut session)?;
        cuda::load(&database, &mut session)?;
        session.finish(&database, &path)
    };
    let processes = load().map_err(|error| Problem::bad_input(&path, database::explain(error)))?;
    if processes.is_empty() {
        let cause = "the profile has no NVTX range and no work of a GPU; \
                     record with `nsys profile -t cuda,nvtx`";
        return Err(Problem::note(&path, cause));
    }
    Ok(processes)
}

/// The same as a trace of ours, which Perfetto opens.
pub fn to_trace(input: Input, progress: &ProgressBar) -> Result<Input, Problem> {
    let path = input.path.clone();
    let trace = convert::write(&open(input, progress)?);
    let input = trace.and_then(|file| Input::new(&path, file));
    input.map_err(|error| Problem::bad_input(&path, error))
}

/// Whether a file that is named like an export is something else. One that cannot be read is not.
pub fn is_foreign(path: &Path) -> bool {
    let hidden = ProgressBar::hidden();
    Input::open(path, &hidden).is_ok_and(|input| {
        let is_other = |error: anyhow::Error| error.is::<Foreign>();
        !input.is_sqlite() || Database::open(input, &hidden).is_err_and(is_other)
    })
}
