//! Joins CUDA's work, calls and allocations to the ranges that caused them.

mod calls;
mod graphs;
mod join;
mod log;
mod memory;
mod origin;
mod replays;
mod streams;

pub use calls::Call;
pub use join::{CudaJoin, PhaseSink};
pub use log::Launch;
pub use origin::{CapturedNode, CapturedPhases, Origin, Phase};
pub use streams::{Stream, StreamId};
