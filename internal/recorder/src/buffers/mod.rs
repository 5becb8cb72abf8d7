//! Buffers for records: one for each thread, and the history from which snapshots are taken.

mod edge;
pub mod history;
mod piece;
pub mod thread_buffer;
