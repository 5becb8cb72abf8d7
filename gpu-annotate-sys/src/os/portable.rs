//! Portable versions of the items of `linux.rs`, for all other systems.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Instant;

/// Returns the operating system's id of this thread.
#[cfg(target_vendor = "apple")]
pub fn thread_id() -> u32 {
    let mut id = 0;
    // SAFETY: thread 0 is the calling one, and the pointer is valid.
    unsafe { libc::pthread_threadid_np(0, &mut id) };
    id as u32
}

/// Returns the operating system's id of this thread.
#[cfg(windows)]
pub fn thread_id() -> u32 {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn GetCurrentThreadId() -> u32;
    }
    GetCurrentThreadId()
}

/// Returns a made-up id for this thread, on systems where no vendor's profiler needs the real one.
#[cfg(not(any(windows, target_vendor = "apple")))]
pub fn thread_id() -> u32 {
    use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
    static NEXT: AtomicU32 = AtomicU32::new(1);
    thread_local!(static ID: u32 = NEXT.fetch_add(1, Relaxed));
    ID.with(|id| *id)
}

/// Returns this thread's name, if it has one.
pub fn thread_name() -> Option<String> {
    super::rust_thread::rust_thread_name()
}

/// Reads a monotonic clock, in nanoseconds since the first call.
pub fn monotonic_ns() -> u64 {
    static START: OnceLock<Instant> = OnceLock::new();
    START.get_or_init(Instant::now).elapsed().as_nanos() as u64
}

/// Returns `None`, since the libraries that are found by this search exist only on Linux.
pub fn loaded_path(_prefix: &str) -> Option<PathBuf> {
    None
}

/// Registers `handler` to run at exit.
pub fn at_very_end(handler: extern "C" fn()) {
    super::exit::at_exit(handler);
}

/// Returns `false`, since unloading cannot be detected on this system.
pub fn is_being_unloaded() -> bool {
    false
}
