//! The macros: what compiles, what it costs when off, and what the back ends see of it.

#![cfg(target_os = "linux")]

#[cfg(feature = "vendor")]
mod clippy;
mod compile;
mod free;
mod late_fields;
#[cfg(feature = "vendor")]
mod published;
mod timelines;
