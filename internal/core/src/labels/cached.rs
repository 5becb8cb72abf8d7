//! A tool's handle, kept with the label or domain that it stands for.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// Good for one stamp of its domain.
#[derive(Default)]
pub struct Cached {
    stamp: AtomicU64,
    value: AtomicU64,
}

impl Cached {
    #[inline]
    pub fn get(&self, stamp: u64) -> Option<u64> {
        (self.stamp.load(Acquire) == stamp).then(|| self.value.load(Relaxed))
    }

    pub fn set(&self, stamp: u64, value: u64) -> u64 {
        self.value.store(value, Relaxed);
        self.stamp.store(stamp, Release);
        value
    }
}
