//! Accumulators for the statistics of ranges, counters and device work. The recorder and the
//! command both feed them.

mod busy;
mod caveats;
mod charges;
mod cuda;
mod device;
mod device_time;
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
mod waits;

pub use caveats::{Caveats, DROPPED_THREADS};
pub use device::DeviceFigures;
pub use device_time::DeviceTime;
pub use durations::Durations;
pub use key::{Key, RowId};
pub use sums::{Figures, Options};
pub use thread::ThreadFigures;
pub use tree::{BranchId, ROOT};
pub use waits::{Backlog, LaunchedWork, OwnCopy, SLOW_CALL_NS, wait_end};

pub(crate) use cuda::CudaFigures;
pub(crate) use device::cuda::{CapturedPhases, Phase, PhaseSink, Stream, StreamId};
pub(crate) use kernels::KernelId;
pub(crate) use tally::Tally;
pub(crate) use tree::MOST_BRANCHES;
