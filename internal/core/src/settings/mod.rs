//! The environment variables, and the filter.

pub mod filter;
mod size;
mod variables;
mod words;

pub use variables::{Request, Settings, path};
pub use words::switch;
