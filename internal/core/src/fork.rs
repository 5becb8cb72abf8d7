//! The count of forks.

use crate::thread::{self, ThreadState};
use gpu_annotate_sys::os;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32};

static GENERATION: AtomicU32 = AtomicU32::new(1);

/// A number that changes in a forked child, where all that a profiler handed out is void.
#[inline]
pub fn fork_generation() -> u32 {
    GENERATION.load(Relaxed)
}

/// Whether this process was forked from one that had annotated.
#[inline]
pub fn is_forked_child() -> bool {
    fork_generation() > 1
}

/// The generation, after making sure that forks are noticed from now on.
pub fn watched_fork_generation() -> u32 {
    extern "C" fn in_child() {
        GENERATION.fetch_add(1, Relaxed);
        thread::with(ThreadState::unregister);
    }
    // Racing threads may each install the handler, which is harmless; waiting would not be.
    static IS_WATCHING: AtomicBool = AtomicBool::new(false);
    if !IS_WATCHING.load(Acquire) {
        os::after_fork(in_child);
        IS_WATCHING.store(true, Release);
    }
    fork_generation()
}
