//! What each row did in each run and on each rank. `diff` judges these samples.

mod batches;
mod runs;

pub use batches::{CourseFinder, Courses, RowName};
pub use runs::{Part, Runs, without_rank};
