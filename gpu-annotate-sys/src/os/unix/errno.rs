//! Reads and restores the C library's `errno`.

use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

unsafe extern "C" {
    #[cfg_attr(
        any(target_vendor = "apple", target_os = "freebsd"),
        link_name = "__error"
    )]
    #[cfg_attr(
        any(target_os = "android", target_os = "netbsd", target_os = "openbsd"),
        link_name = "__errno"
    )]
    safe fn __errno_location() -> *mut i32;
}

/// The address of one thread's `errno`, cached to save two calls for each event. It is not `Send`.
// A pointer, because Rust 1.85 rejects a constant that holds a reference to a mutable static.
#[derive(Clone, Copy)]
pub struct ErrorSlot(*const AtomicI32);

impl ErrorSlot {
    /// Returns a dummy location, for a thread that has not yet looked up its own.
    pub const fn nowhere() -> Self {
        static NOWHERE: AtomicI32 = AtomicI32::new(0);
        Self(&raw const NOWHERE)
    }

    /// Looks up the location of this thread's `errno`.
    #[inline]
    pub fn of_this_thread() -> Self {
        Self(__errno_location().cast())
    }

    /// Reads `errno`.
    #[inline(always)]
    pub fn get(self) -> i32 {
        self.variable().load(Relaxed)
    }

    /// Sets `errno`.
    #[inline(always)]
    pub fn set(self, code: i32) {
        self.variable().store(code, Relaxed);
    }

    #[inline(always)]
    fn variable(&self) -> &AtomicI32 {
        // SAFETY: the target is a static, or lives as long as the thread, which `self` cannot
        // leave.
        unsafe { &*self.0 }
    }
}
