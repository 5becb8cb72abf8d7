//! The results as text, JSON, CSV and pictures.

pub mod csv;
pub mod diff;
pub mod flamegraph;
mod hangs;
mod idle;
pub mod json;
mod memory;
mod ranks;
mod rates;
pub mod samples;
pub mod screen;
mod slowest;
mod steps;
pub mod text;
pub mod titles;

pub use text::as_text;
