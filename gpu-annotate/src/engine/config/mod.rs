//! Settings and the filter.

pub mod filter;
pub mod rank;
pub mod settings;
mod size;
mod words;
