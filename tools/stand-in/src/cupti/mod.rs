//! The stand-in's CUPTI: the functions that a client calls, and those by which a source feeds it.

pub mod activity;
mod buffers;
pub mod callbacks;
mod graphs;
pub mod lookups;
pub mod process;
mod status;
