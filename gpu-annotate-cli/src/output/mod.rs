//! The results as text, JSON, CSV and pictures.

pub mod csv;
pub mod diff;
mod faults;
pub mod flamegraph;
mod hangs;
pub mod html;
mod idle;
pub mod json;
mod json_device;
mod memory;
mod overview;
mod ranks;
mod rates;
pub mod samples;
pub mod screen;
mod slowest;
mod steps;
pub mod text;
pub mod titles;

pub use text::as_text;
