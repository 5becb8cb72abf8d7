//! Windows.

#[link(name = "kernel32")]
unsafe extern "system" {
    safe fn GetLastError() -> i32;
    safe fn SetLastError(code: i32);
}

/// Whether the process is ending and the system has stopped all other threads, wherever they were.
/// A DLL's exit handlers and thread-local destructors run in that state, and must wait for nothing.
pub fn other_threads_are_gone() -> bool {
    #[link(name = "ntdll")]
    unsafe extern "system" {
        safe fn RtlDllShutdownInProgress() -> u8;
    }
    RtlDllShutdownInProgress() != 0
}

/// A thread's last error.
#[derive(Clone, Copy)]
pub struct ErrorSlot(());

impl ErrorSlot {
    /// The same as [`Self::of_this_thread`], since there is nothing to look up.
    pub const fn nowhere() -> Self {
        Self(())
    }

    /// This thread's.
    #[inline]
    pub fn of_this_thread() -> Self {
        Self(())
    }

    /// The error code.
    #[inline]
    pub fn get(self) -> i32 {
        GetLastError()
    }

    /// Replaces the error code.
    #[inline]
    pub fn set(self, code: i32) {
        SetLastError(code);
    }
}
