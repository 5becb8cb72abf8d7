//! From files to figures: the sources, the stages between, and the consumer that adds all up.

mod courses;
mod facts;
mod groups;
mod late_fields;
mod name_pattern;
mod process;
mod query;
mod rows;
mod runs;
mod skip;
mod sources;
mod sums;
#[cfg(test)]
mod tests;
mod thread;
mod totals;

pub use facts::{Ending, OpenRanges, ProcessFacts};
pub use late_fields::LateFields;
pub use name_pattern::NamePattern;
pub use query::{By, Query};
pub use rows::RowFinder;
pub use runs::{Part, RowName, Runs, without_rank};
pub use skip::Skip;
pub use sources::Sources;
pub use totals::{RankTotals, Totals};
