//! Sessions, which turn records into packets and figures for the whole run, a capture or a
//! measurement.

#[cfg(feature = "cupti")]
pub mod cuda;
pub mod decoder;
pub mod device;
pub mod identity;
mod labels;
pub mod session;
pub mod summary;
pub mod titles;
mod translate;
