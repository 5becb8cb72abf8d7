//! Reads test output with the real Nsight Systems and Perfetto, as a check on our own readers.

pub mod nsys;
pub mod perfetto;
