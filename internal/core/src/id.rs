//! Generates unique ids for ranges, threads and allocations.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Returns a non-zero number that no other call in this process returns.
pub fn unique_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}
