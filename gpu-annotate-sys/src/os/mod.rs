//! What the standard library lacks, or cannot do in an allocator, an exit handler or a forked child.

#[cfg(not(any(unix, windows)))]
mod bare;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(unix))]
mod not_unix;
#[cfg(not(target_os = "linux"))]
mod portable;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(not(any(unix, windows)))]
pub use bare::*;
#[cfg(target_os = "linux")]
pub use linux::*;
#[cfg(not(unix))]
pub use not_unix::*;
#[cfg(not(target_os = "linux"))]
pub use portable::*;
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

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

/// The name that Rust has for this thread.
///
/// `thread::current` panics in a destructor that runs after Rust has dropped the thread's handle. A
/// scope makes do with a nameless handle then, and its description shows which it has.
fn rust_thread_name() -> Option<String> {
    let has_name = std::thread::scope(|scope| format!("{scope:?}").contains("name: Some("));
    has_name.then(|| std::thread::current().name().map(String::from))?
}
