//! Process shutdown and the thread's last error on Windows.

#[link(name = "kernel32")]
unsafe extern "system" {
    safe fn GetLastError() -> i32;
    safe fn SetLastError(code: i32);
}

/// Returns whether the process is ending and Windows has killed all its other threads. A DLL's exit
/// handlers and thread-local destructors run in that state, and must not wait for anything.
pub fn other_threads_are_gone() -> bool {
    #[link(name = "ntdll")]
    unsafe extern "system" {
        safe fn RtlDllShutdownInProgress() -> u8;
    }
    RtlDllShutdownInProgress() != 0
}

/// Access to the calling thread's last error code.
#[derive(Clone, Copy)]
pub struct ErrorSlot(());

impl ErrorSlot {
    /// Returns the same as [`Self::of_this_thread`], since Windows needs no look-up.
    pub const fn nowhere() -> Self {
        Self(())
    }

    /// Returns the handle for this thread's last error.
    #[inline]
    pub fn of_this_thread() -> Self {
        Self(())
    }

    /// Reads the thread's last error code.
    #[inline]
    pub fn get(self) -> i32 {
        GetLastError()
    }

    /// Sets the thread's last error code.
    #[inline]
    pub fn set(self, code: i32) {
        SetLastError(code);
    }
}
