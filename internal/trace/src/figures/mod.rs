//! The accumulators, which the recorder and the command both feed.

mod busy;
mod caveats;
mod device;
mod durations;
mod kernels;
mod key;
mod refused;
mod rows;
mod samples;
mod sums;
mod tally;
mod thread;
mod tree;

pub use busy::BusyTime;
pub use caveats::{Caveats, DROPPED_THREADS};
pub use device::DeviceFigures;
pub use durations::Durations;
pub use key::{Key, RowId};
pub use sums::{Figures, Options};
pub use thread::{End, ThreadFigures};

pub(crate) use tally::Tally;
pub(crate) use tree::{MOST_BRANCHES, ROOT};
