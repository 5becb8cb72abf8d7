//! What each row did in each run and on each rank. `diff` judges these samples.

mod batches;
mod runs;
mod sample;

pub use batches::{CourseFinder, Courses, RowName};
pub use runs::{Runs, without_rank};
pub use sample::{Deciles, Sample, deciles};
