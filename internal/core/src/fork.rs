//! Counts forks, so that state inherited from a parent process can be recognised as stale.

use crate::thread::{self, ThreadState};
use gpu_annotate_sys::os;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32};

static GENERATION: AtomicU32 = AtomicU32::new(1);

/// Returns a number that increases in a forked child, where every profiler's handles are invalid.
#[inline]
pub fn fork_generation() -> u32 {
    GENERATION.load(Relaxed)
}

/// Returns whether this process was forked from one that had already made an annotation.
#[inline]
pub fn is_forked_child() -> bool {
    fork_generation() > 1
}

/// Returns [`fork_generation`], after installing the fork handler that keeps it up to date.
pub fn watched_fork_generation() -> u32 {
    extern "C" fn in_child() {
        GENERATION.fetch_add(1, Relaxed);
        thread::with(ThreadState::unregister);
    }
    // Racing threads may each install the handler, which is harmless. Waiting for another thread
    // could deadlock after a fork.
    static IS_WATCHING: AtomicBool = AtomicBool::new(false);
    if !IS_WATCHING.load(Acquire) {
        os::after_fork(in_child);
        IS_WATCHING.store(true, Release);
    }
    fork_generation()
}
