//! Compares two sides row by row, and decides whether the new one is slower.

mod change;
mod comparison;
mod coverage;
mod entry;
mod figure;
mod pairs;
mod permutation;
mod scatter;
mod side;
mod significance;
mod verdict;

pub use change::Change;
pub use comparison::{Comparison, Criteria};
pub use coverage::BlindSpot;
pub use entry::Entry;
pub use figure::Figure;
pub use side::{Device, Side};
pub use verdict::{ENOUGH_RUNS, REQUIREMENT, Verdict, whole_runs};
