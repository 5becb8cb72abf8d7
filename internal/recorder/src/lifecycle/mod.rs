//! How recording starts and ends: for the process, for each thread, and for a capture.

pub mod captures;
pub mod collector;
pub mod exit;
pub mod process;
pub mod this_thread;
pub mod tick;
