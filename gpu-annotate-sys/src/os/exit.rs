//! Exit handlers, on the targets that have them.

/// Whether the target has the threads, files, clocks and shared libraries that profiling needs.
pub const IS_SUPPORTED: bool = cfg!(any(unix, windows));

/// Runs `handler` when the process exits normally.
pub fn at_exit(handler: extern "C" fn()) {
    unsafe extern "C" {
        safe fn atexit(handler: extern "C" fn()) -> std::ffi::c_int;
    }
    if IS_SUPPORTED {
        atexit(handler);
    }
}
