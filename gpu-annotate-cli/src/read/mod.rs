//! From files to figures: the sources, the stages between, and the consumer that adds all up.

mod facts;
mod groups;
mod process;
mod question;
mod rows;
mod runs;
mod sources;
mod sums;
#[cfg(test)]
mod tests;
mod thread;
mod totals;

pub use facts::{Ending, OpenRanges, ProcessFacts};
pub use question::{By, Question};
pub use rows::RowFinder;
pub use runs::{Deciles, FEWEST_CALLS, deciles};
pub use sources::Sources;
pub use sums::Amount;
pub use totals::{RankTotals, Totals};

use crate::file::input::Input;
use std::path::PathBuf;

/// The figures of files and folders.
pub fn paths(paths: &[PathBuf], question: &Question) -> Totals {
    Sources::open(paths, question).totals(question)
}

pub fn opened(input: Input, question: &Question) -> Totals {
    Sources::of_input(input, question).totals(question)
}
