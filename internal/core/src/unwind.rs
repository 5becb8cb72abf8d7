//! Catches panics in the user's code, which must not unwind through an annotation.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs `work`, catching any panic. Returns `false` if it panicked.
#[inline(always)]
pub fn catch_panic(work: impl FnOnce()) -> bool {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(()) => true,
        Err(payload) => {
            discard(payload);
            false
        }
    }
}

/// Drops a panic's payload, whose destructor may itself panic.
#[cold]
fn discard(payload: Box<dyn Send>) {
    if let Err(second) = catch_unwind(AssertUnwindSafe(|| drop(payload))) {
        std::mem::forget(second);
    }
}
