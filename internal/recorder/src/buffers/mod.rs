//! Where records wait: for each thread until they are read, and in the history for a snapshot.

pub mod history;
pub mod thread_buffer;
