//! Numbers for ranges, threads and allocations.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A number that no other call in this process gives. Never 0.
pub fn unique_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}
