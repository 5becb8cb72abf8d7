//! Running the user's code, which must not unwind through an annotation.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Says whether `work` returned.
#[inline(always)]
pub fn survives(work: impl FnOnce()) -> bool {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(()) => true,
        Err(payload) => {
            discard(payload);
            false
        }
    }
}

/// A panic's payload may panic in turn when it is dropped.
#[cold]
fn discard(payload: Box<dyn Send>) {
    if let Err(second) = catch_unwind(AssertUnwindSafe(|| drop(payload))) {
        std::mem::forget(second);
    }
}
