//! Files, temporary copies and the terminal. Nothing here knows a file format.

pub mod cleanup;
pub mod input;
pub mod output;
#[cfg(feature = "nsys")]
pub mod private_folder;
pub mod stored;
pub mod terminal;

use crate::model::Problem;
use rayon::prelude::*;
use std::process::ExitCode;

/// Exit status when a row is slower than `--fail-above` allows.
pub const SLOWER: u8 = 1;
/// Exit status for bad input, and for a gate that cannot judge. clap uses it for bad usage too.
pub const BAD_INPUT: u8 = 2;

/// Prints the problems, and returns the exit status that they call for.
pub fn say_problems(problems: &[Problem], has_result: bool) -> ExitCode {
    for problem in problems {
        terminal::say(&problem.message);
    }
    if has_result && !problems.iter().any(|problem| problem.is_bad_input) {
        ExitCode::SUCCESS
    } else {
        ExitCode::from(BAD_INPUT)
    }
}

/// Does some work for each of these files or processes, in parallel. A single one starts no threads,
/// whose stacks would be most of the command's memory.
pub fn on_all_cores<P: Sync, T: Send>(parts: &[P], work: impl Fn(&P) -> T + Sync) -> Vec<T> {
    match parts {
        [] | [_] => parts.iter().map(work).collect(),
        _ => parts.par_iter().map(&work).collect(),
    }
}
