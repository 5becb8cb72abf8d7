//! The file formats that the command reads. Each turns files into sources of events.
//!
//! [`table`] lists the formats, detects which one a file has, and opens it.

mod conversion;
mod folder;
mod format;
#[cfg(feature = "nsys")]
mod intervals;
pub mod nsys;
pub mod perfetto;
mod table;
pub mod unsupported;

pub use conversion::to_trace;
pub use folder::find;
pub use format::{DamageCheck, Opened};
pub use table::{is_recording, needs_conversion, open_files, open_inputs};
