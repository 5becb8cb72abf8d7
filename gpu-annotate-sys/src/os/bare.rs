//! For targets with no operating system to speak of, such as WebAssembly, what `windows.rs` does there.

/// There is no error code to keep.
#[derive(Clone, Copy)]
pub struct ErrorSlot(());

impl ErrorSlot {
    /// A place that nobody reads.
    pub const fn nowhere() -> Self {
        Self(())
    }

    /// The same.
    pub fn of_this_thread() -> Self {
        Self(())
    }

    /// Always 0.
    pub fn get(self) -> i32 {
        0
    }

    /// Does nothing.
    pub fn set(self, _code: i32) {}
}

/// Never.
pub fn other_threads_are_gone() -> bool {
    false
}
