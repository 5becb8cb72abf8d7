//! Turns files of other formats into one trace of ours, for `merge`.

use super::perfetto::{Trace, convert};
use super::table::open_inputs;
use crate::io::input::Input;
use crate::model::Problem;
use indicatif::ProgressBar;
use std::sync::Arc;

/// Converts the files together, so that a process that spans several stays one.
///
/// `began_ns` is the earliest time in the traces that the result is to join.
pub fn to_trace(
    inputs: Vec<Input>,
    began_ns: Option<u64>,
    owners: convert::FindOwners,
    progress: &ProgressBar,
    problems: &mut Vec<Problem>,
) -> Option<Arc<Trace>> {
    let opened = open_inputs(inputs, began_ns, progress);
    problems.extend(opened.problems);
    let path = opened.processes.first()?.path();
    let input = convert::write(&opened.processes, owners).and_then(|file| Input::new(path, file));
    problems.extend(opened.damage_checks.iter().filter_map(|check| check()));
    let input = input.map_err(|error| Problem::bad_input(path, error));
    let trace = input.and_then(|input| Trace::open(input, progress));
    trace.map_err(|problem| problems.push(problem)).ok()
}
