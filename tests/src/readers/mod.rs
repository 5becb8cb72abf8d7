//! Running the vendors' own readers.

pub mod nsys;
pub mod perfetto;
