//! Loads shared libraries, and never unloads them.

use std::ffi::{CStr, OsStr};
use std::mem::ManuallyDrop;

/// A loaded shared library. Dropping it does not unload it, since profilers leave threads and exit
/// handlers behind.
pub struct Library(ManuallyDrop<libloading::Library>);

impl Library {
    /// Loads a profiler's library with lazy binding and local symbols, or returns the loader's
    /// error.
    pub fn load(name: &OsStr) -> Result<Self, String> {
        // SAFETY: loading runs the library's initialisers. The user or the attached profiler named
        // it, and so trusts it as they would `LD_PRELOAD`.
        let library = unsafe { libloading::Library::new(name) };
        library
            .map(Self::keep)
            .map_err(|error| match std::error::Error::source(&error) {
                Some(cause) => cause.to_string(),
                None => error.to_string(),
            })
    }

    /// Finds a library that the program has already loaded and whose file name starts with
    /// `prefix`.
    pub fn loaded(prefix: &str) -> Option<Self> {
        #[cfg(unix)]
        let library = {
            use libloading::os::unix::{Library, RTLD_LAZY};
            let path = crate::os::loaded_path(prefix)?;
            // SAFETY: with `RTLD_NOLOAD` nothing is loaded, so no code runs.
            unsafe { Library::open(Some(path), RTLD_LAZY | libc::RTLD_NOLOAD) }
        };
        #[cfg(windows)]
        let library = libloading::os::windows::Library::open_already_loaded(prefix)
            .inspect(|library| drop(library.pin()));
        library.ok().map(|library| Self::keep(library.into()))
    }

    fn keep(library: libloading::Library) -> Self {
        Self(ManuallyDrop::new(library))
    }

    /// Looks up the function `name`, returning `None` if the library does not export it.
    ///
    /// # Safety
    /// `F` must be the function pointer type of `name`.
    pub(crate) unsafe fn function<F: Copy>(&self, name: &CStr) -> Option<F> {
        // SAFETY: the caller guarantees the type, and the library outlives every copy of the
        // pointer.
        unsafe { self.0.get::<Option<F>>(name.to_bytes_with_nul()) }
            .ok()
            .and_then(|symbol| *symbol)
    }
}
