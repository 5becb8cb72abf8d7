//! What the built-in recorder writes.

#![cfg(target_os = "linux")]

mod files;
#[cfg(feature = "vendor")]
mod perfetto;
