//! From files to figures: the sources, the stages between, and the consumer that adds all up.

mod facts;
mod groups;
mod late_fields;
mod process;
mod query;
mod rows;
mod runs;
mod sources;
mod sums;
#[cfg(test)]
mod tests;
mod thread;
mod totals;

pub use facts::{Ending, OpenRanges, ProcessFacts};
pub use late_fields::LateFields;
pub use query::{By, Query};
pub use rows::RowFinder;
pub use runs::{Deciles, FEWEST_CALLS, deciles};
pub use sources::Sources;
pub use totals::{RankTotals, Totals};
