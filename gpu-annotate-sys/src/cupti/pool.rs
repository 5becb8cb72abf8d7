//! The buffers that we lend to CUPTI for its records.
//!
//! CUPTI asks for a buffer inside a launch, so lending takes no lock and mostly reuses memory. New
//! memory comes from the system's allocator, since the program's may call CUDA or annotate. The pool
//! lists its buffers, because CUPTI hands every client's buffers to the client that registered last.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};

/// The fewest and the most records that a buffer may hold. See [`capacity_after`].
const SMALL: usize = 64;
const LARGE: usize = 2048;
/// A buffer should fill within this time, which is less than the end of a capture waits.
const FILL_NS: u64 = 180_000_000;
/// The room for each record. The largest, a kernel's in release 13.4, has 248 bytes.
const RECORD_BYTES: usize = 320;
/// Every buffer has room for the largest capacity. Pages that are never touched take no memory.
const LAYOUT: Layout = Layout::new::<[u64; LARGE * RECORD_BYTES / 8]>();
/// The first so many slots keep their memory for reuse.
const KEPT_SLOTS: usize = 32;

struct Slot {
    is_lent: AtomicBool,
    memory: AtomicPtr<u8>,
}

static SLOTS: [Slot; 4096] = [const {
    Slot {
        is_lent: AtomicBool::new(false),
        memory: AtomicPtr::new(null_mut()),
    }
}; 4096];

/// The time of the last loan, and its capacity.
static LAST_LENT_NS: AtomicU64 = AtomicU64::new(0);
static LAST_CAPACITY: AtomicUsize = AtomicUsize::new(0);

/// A buffer for CUPTI. If memory is short it is null and empty, which CUPTI takes as a refusal.
pub struct Loan {
    pub memory: *mut u8,
    pub bytes: usize,
    pub records: usize,
}

/// Chooses the next buffer's capacity from how long the previous one lasted.
///
/// Each buffer costs the launching thread about 15 µs, so a high rate of records needs large ones.
/// But CUPTI withholds a whole buffer for one unfinished record, so at a low rate a large one would
/// hide many seconds of work from a summary or a capture.
fn capacity_after(previous: usize, lasted_ns: u64) -> usize {
    let expected = previous as u64 * FILL_NS / lasted_ns.max(1);
    1 << expected.clamp(SMALL as u64, LARGE as u64).ilog2()
}

/// Takes a buffer out of the pool. `now_ns` is the time on a monotonic clock.
pub fn lend(now_ns: u64) -> Loan {
    let lasted = now_ns.saturating_sub(LAST_LENT_NS.swap(now_ns, Relaxed));
    let records = capacity_after(LAST_CAPACITY.load(Relaxed), lasted);
    LAST_CAPACITY.store(records, Relaxed);

    let claim = |slot: &&Slot| !slot.is_lent.load(SeqCst) && !slot.is_lent.swap(true, SeqCst);
    let memory = SLOTS.iter().find(claim).map_or(null_mut(), |slot| {
        let mut memory = slot.memory.load(SeqCst);
        if memory.is_null() {
            // SAFETY: the layout is not empty.
            memory = unsafe { System.alloc_zeroed(LAYOUT) };
            slot.memory.store(memory, SeqCst);
            slot.is_lent.store(!memory.is_null(), SeqCst);
        }
        memory
    });
    let records = if memory.is_null() { 0 } else { records };
    Loan {
        memory,
        bytes: records * RECORD_BYTES,
        records,
    }
}

/// If `memory` is a buffer of the pool, passes it to `read` and puts it back. Returns whether it was.
///
/// # Safety
/// `memory` is not null, and CUPTI is done with it.
pub unsafe fn take_back(memory: *mut u8, read: impl FnOnce(&[u8])) -> bool {
    let has_it = |slot: &Slot| slot.memory.load(SeqCst) == memory;
    let Some(index) = SLOTS.iter().position(has_it) else {
        return false;
    };
    // SAFETY: `lend` has allocated and initialized it, and nobody writes to it.
    read(unsafe { std::slice::from_raw_parts(memory, LAYOUT.size()) });
    if index >= KEPT_SLOTS {
        SLOTS[index].memory.store(null_mut(), SeqCst);
        // SAFETY: it has this layout, and nothing refers to it any more.
        unsafe { System.dealloc(memory, LAYOUT) };
    }
    SLOTS[index].is_lent.store(false, SeqCst);
    true
}

/// Returns whether CUPTI holds any buffer of the pool.
pub fn any_lent() -> bool {
    SLOTS.iter().any(|slot| slot.is_lent.load(SeqCst))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn capacity_follows_the_rate_of_records() {
        const US: u64 = 1000;
        assert_eq!(capacity_after(0, 0), SMALL);
        for previous in [SMALL, 512, LARGE] {
            let at_interval = |ns| capacity_after(previous, previous as u64 * ns);
            assert_eq!(at_interval(3 * US), LARGE);
            assert_eq!(at_interval(300 * US), 512);
            assert_eq!(at_interval(10_000 * US), SMALL);
        }
    }
}
