//! Stand-ins for the items of `windows.rs`, on targets with no operating system, such as
//! WebAssembly.

/// A stand-in for the location of a thread's error code, which this target does not have.
#[derive(Clone, Copy)]
pub struct ErrorSlot(());

impl ErrorSlot {
    /// Returns the empty stand-in.
    pub const fn nowhere() -> Self {
        Self(())
    }

    /// Returns the empty stand-in, since threads have no error code here.
    pub fn of_this_thread() -> Self {
        Self(())
    }

    /// Returns 0, since there is no error code to read.
    pub fn get(self) -> i32 {
        0
    }

    /// Does nothing, since there is no error code to set.
    pub fn set(self, _code: i32) {}
}

/// Returns `false`: only Windows kills other threads before it runs exit handlers.
pub fn other_threads_are_gone() -> bool {
    false
}
