//! The device figures of the summary inside a process, computed in bounded memory.
//!
//! Each thread notes in its [`ThreadLaunches`] which ranges were open at its launches and calls. One
//! [`DeviceFigures`] for the process joins those with the work that is reported later.

mod accounts;
mod calls;
mod graphs;
mod join;
mod launches;
mod memory;
mod times;

pub use join::DeviceFigures;
pub use launches::ThreadLaunches;
