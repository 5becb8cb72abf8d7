//! Compares two sides row by row, and decides whether the new one is slower.
//!
//! `pairs` matches the rows, `figures` and `whole_run` turn them into series, `significance` tests all
//! series together, `change` gives each row its verdict, and `coverage` finds what could not be judged.

mod change;
mod comparison;
mod coverage;
mod entry;
mod figures;
mod noise_levels;
mod pace;
mod pairs;
mod scatter;
mod side;
mod significance;
mod whole_run;

pub use change::{Change, Moved, Verdict};
pub use comparison::{Comparison, Criteria};
pub use coverage::BlindSpot;
pub use entry::Entry;
pub use figures::{Figure, Subset};
pub use side::{Device, Overview, Side};
pub use significance::ENOUGH_RUNS;
