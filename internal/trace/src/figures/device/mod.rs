//! The device figures of the summary inside a process, computed in bounded memory.
//!
//! Each thread notes in its [`ThreadLaunches`] which ranges were open at its launches and calls. One
//! [`DeviceFigures`] for the process joins those with the work that is reported later.
//!
//! The work of a `Queue` may nest and come in any order, so it takes a general union of intervals.
//! CUDA's work comes by the million and almost in order, and has a cheaper path in `cuda`.

mod accounts;
pub(crate) mod cuda;
mod join;
mod launches;
mod times;

pub use join::DeviceFigures;
pub use launches::ThreadLaunches;
