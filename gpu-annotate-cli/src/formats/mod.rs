//! The file formats that the command reads. Each turns a file into sources of events.

mod folder;
#[cfg(feature = "nsys")]
mod intervals;
#[cfg_attr(not(feature = "nsys"), path = "without_nsys.rs")]
pub mod nsys;
pub mod perfetto;

pub use folder::find;
