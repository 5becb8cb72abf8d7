//! Where records wait: for each thread until they are read, and in the history for a snapshot.

mod edge;
pub mod history;
mod piece;
pub mod thread_buffer;
