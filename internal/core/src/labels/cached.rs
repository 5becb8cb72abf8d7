//! A cache for the handle that a tool gave a label or a domain.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// A cached handle. It is valid only for the domain stamp that it was stored with.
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
