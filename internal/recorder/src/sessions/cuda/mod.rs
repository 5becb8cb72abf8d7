//! CUDA's calls, device work and allocations: their records, and how a session decodes them.

mod calls;
pub mod captured_ranges;
pub mod decoder;
pub mod names;
pub mod records;
pub mod streams;
mod work;
