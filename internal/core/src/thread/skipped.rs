//! Counts the pushes that a thread's call sites skipped, so that their pops are skipped too.

use std::cell::Cell;

/// The number of a thread's innermost open pushes that were not sent to any back end.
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

    /// Removes the innermost open push if it was skipped, and returns whether it was.
    #[inline(always)]
    pub fn pop(&self) -> bool {
        #[cold]
        #[inline(never)]
        extern "C" fn reset(skipped: &SkippedPushes) {
            skipped.take();
        }
        // Subtracting before testing makes the usual case during a pause two instructions.
        self.0.set(self.0.get().wrapping_sub(1));
        let has_skipped = self.0.get() >= 0;
        if !has_skipped {
            reset(self);
        }
        has_skipped
    }

    /// Resets the count to zero, and returns its previous value.
    pub fn take(&self) -> u32 {
        self.0.take() as u32
    }
}
