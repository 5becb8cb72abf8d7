//! The buffers that CUPTI has borrowed.
//!
//! They come from the system's allocator, since the program's may call CUDA, or annotate. We keep a
//! list, since CUPTI hands every client's buffers to whoever registered last.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};

/// CUPTI withholds a whole buffer for one unfinished record, so each has few.
pub const MOST_RECORDS: usize = 64;
/// Twice what those records take in any release so far.
pub const LAYOUT: Layout = Layout::new::<[[u64; 64]; MOST_RECORDS]>();

/// Room for a million records.
static LENT: [AtomicPtr<u8>; 1 << 14] = [const { AtomicPtr::new(null_mut()) }; 1 << 14];

/// Changes the first entry that is `from`, and says whether there was one.
fn replace(from: *mut u8, to: *mut u8) -> bool {
    let mut matching = LENT.iter().filter(|entry| entry.load(SeqCst) == from);
    matching.any(|entry| entry.compare_exchange(from, to, SeqCst, SeqCst).is_ok())
}

/// Null if there is no room.
pub fn lend() -> *mut u8 {
    // SAFETY: the layout is not empty.
    let memory = unsafe { System.alloc_zeroed(LAYOUT) };
    if memory.is_null() || replace(null_mut(), memory) {
        return memory;
    }
    // SAFETY: it has just been allocated so.
    unsafe { System.dealloc(memory, LAYOUT) };
    null_mut()
}

/// If `memory` is one of ours, gives it to `read` and frees it. Says whether it was.
///
/// # Safety
/// It is not null, and CUPTI is done with it.
pub unsafe fn take_back(memory: *mut u8, read: impl FnOnce(&[u8])) -> bool {
    let is_ours = LENT.iter().any(|entry| entry.load(SeqCst) == memory);
    if is_ours {
        // SAFETY: it is from `lend`, and nobody writes to it.
        read(unsafe { std::slice::from_raw_parts(memory, LAYOUT.size()) });
        replace(memory, null_mut());
        // SAFETY: as above, and nothing borrows it any more.
        unsafe { System.dealloc(memory, LAYOUT) };
    }
    is_ours
}

pub fn any() -> bool {
    LENT.iter().any(|entry| !entry.load(SeqCst).is_null())
}
