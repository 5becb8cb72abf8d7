//! The program's streams and allocations.

pub mod allocations;
pub mod streams;
