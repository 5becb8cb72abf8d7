//! The registries of the program's streams and allocations.

pub mod allocations;
pub mod streams;
