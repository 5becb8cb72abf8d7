//! Stand-ins for the items of `unix/`, on systems without signals and `fork`.

use std::ffi::CStr;
use std::io::{self, Write};
use std::path::PathBuf;

/// A guard that does nothing, since this system has no signals to block.
pub struct SignalsBlocked(());

impl SignalsBlocked {
    /// Returns the empty guard.
    pub fn enter() -> Self {
        Self(())
    }
}

/// Does nothing, since this system has no `fork`.
pub fn after_fork(_handler: extern "C" fn()) {}

/// Registers nothing and returns `false`, so the caller uses a thread-local destructor instead.
pub fn at_thread_exit(_handler: fn()) -> bool {
    false
}

/// Does nothing, since a file cannot take over standard error's descriptor on this system.
pub fn remember_stderr() {}

/// Writes to standard error. Returns the number of bytes written, or `None` on an error.
pub fn write_stderr(text: &[u8]) -> Option<usize> {
    io::stderr().write_all(text).ok().map(|()| text.len())
}

/// Returns `None`, since this system has no global scope of symbols to search.
pub fn provider_of(_symbol: &CStr) -> Option<PathBuf> {
    None
}
