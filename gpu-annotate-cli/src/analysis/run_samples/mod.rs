//! What each row did in each run, and on each rank. `diff` judges these samples.

mod batches;
mod device;
mod grouping;
mod host;
mod runs;
mod sample;
mod tally;

pub use grouping::{Lifetime, number_runs};
pub use host::CallSampler;
pub use runs::{RowSamples, Runs};
pub use sample::{Deciles, Sample, deciles};
pub use tally::{ProcessTally, RowName};
