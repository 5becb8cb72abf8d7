//! A stand-in for `library.rs`, on targets without shared libraries, such as WebAssembly.

use std::ffi::{CStr, OsStr};

/// A loaded shared library. The type is uninhabited, since this target has none.
pub enum Library {}

impl Library {
    /// Always fails, with a message that this target has no shared libraries.
    pub fn load(_name: &OsStr) -> Result<Self, String> {
        Err("this target has no shared libraries".into())
    }

    /// Always returns `None`.
    pub fn loaded(_prefix: &str) -> Option<Self> {
        None
    }

    /// # Safety
    /// There are no requirements, since no `Library` can exist.
    pub(crate) unsafe fn function<F: Copy>(&self, _name: &CStr) -> Option<F> {
        match *self {}
    }
}
