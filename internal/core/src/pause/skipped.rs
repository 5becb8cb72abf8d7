//! The pushes that a thread's call sites did not send.

use std::cell::Cell;

/// How many of a thread's innermost open pushes were not sent. Their pops must not be either.
pub struct SkippedPushes(Cell<i32>);

impl SkippedPushes {
    pub const fn none() -> Self {
        Self(Cell::new(0))
    }

    #[inline(always)]
    pub fn any(&self) -> bool {
        self.0.get() != 0
    }

    #[inline(always)]
    pub fn push(&self) {
        self.0.set(self.0.get().wrapping_add(1));
    }

    /// Says whether the innermost open push was skipped, and if so forgets it.
    #[inline(always)]
    pub fn pop(&self) -> bool {
        #[cold]
        #[inline(never)]
        extern "C" fn put_back(skipped: &SkippedPushes) {
            skipped.take();
        }
        // Subtracting first makes a pause's usual case two instructions.
        self.0.set(self.0.get().wrapping_sub(1));
        let has_skipped = self.0.get() >= 0;
        if !has_skipped {
            put_back(self);
        }
        has_skipped
    }

    /// Forgets them all, and says how many they were.
    pub fn take(&self) -> u32 {
        self.0.take() as u32
    }
}
