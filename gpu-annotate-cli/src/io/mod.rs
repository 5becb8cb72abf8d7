//! Files, temporary copies and the terminal. Nothing here knows a file format.

pub mod input;
pub mod output;
pub mod stored;
pub mod terminal;

use crate::model::Problem;
use std::process::ExitCode;

/// Exit status when a row is slower than `--fail-above` allows.
pub const SLOWER: u8 = 1;
/// Exit status for bad input, and for a gate that cannot judge. clap uses it for bad usage too.
pub const BAD_INPUT: u8 = 2;

/// Says all problems, and gives the exit status that they call for.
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
