//! For systems without signals and forks, what `unix/` does there.

use std::ffi::CStr;
use std::io::{self, Write};
use std::path::PathBuf;

/// There are no signals to block.
pub struct SignalsBlocked(());

impl SignalsBlocked {
    /// Does nothing.
    pub fn enter() -> Self {
        Self(())
    }
}

/// There is no `fork`.
pub fn after_fork(_handler: extern "C" fn()) {}

/// Never: Rust's thread-local destructors have to serve.
pub fn at_thread_exit(_handler: fn()) -> bool {
    false
}

/// Standard error is no number here that a file could take over.
pub fn remember_stderr() {}

/// Writes to standard error, and gives the number of bytes.
pub fn write_stderr(text: &[u8]) -> Option<usize> {
    io::stderr().write_all(text).ok().map(|()| text.len())
}

/// There is no global scope of symbols.
pub fn provider_of(_symbol: &CStr) -> Option<PathBuf> {
    None
}
