//! The executable graphs that may be timed whole, and the schedule of their samples.
//!
//! Launches read the table without a lock. It uses open addressing with linear probing. CUDA does not
//! allow two threads to use one executable at once, so an entry has one writer at a time.

use crate::kernels::hash::index_of;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize};

/// Each executable's first replays are all traced by node.
const FIRST_REPLAYS: u64 = 16;
/// After those, the last [`IN_A_ROW`] of each so many are.
const PERIOD: u64 = 128;
/// The last replay of a sample gets wrong times, so a sample needs two.
const IN_A_ROW: u64 = 2;

const INDEX_BITS: u32 = 14;
/// How many slots after its own a handle may be stored in.
const PROBES: usize = 32;
const SLOT_COUNT: usize = (1 << INDEX_BITS) + PROBES;

/// One slot of the table.
pub struct Executable {
    /// The driver's handle, or 0 in a free slot.
    handle: AtomicUsize,
    id: AtomicU32,
    /// The count of sessions when `replays` started from zero.
    session: AtomicU32,
    replays: AtomicU64,
    was_last_by_node: AtomicBool,
    was_ever_whole: AtomicBool,
}

static SLOTS: [Executable; SLOT_COUNT] = [const {
    Executable {
        handle: AtomicUsize::new(0),
        id: AtomicU32::new(0),
        session: AtomicU32::new(0),
        replays: AtomicU64::new(0),
        was_last_by_node: AtomicBool::new(false),
        was_ever_whole: AtomicBool::new(false),
    }
}; SLOT_COUNT];

#[inline]
fn slots_for(handle: usize) -> &'static [Executable] {
    &SLOTS[index_of(handle as u64, INDEX_BITS)..][..PROBES]
}

#[inline]
pub fn find(handle: usize) -> Option<&'static Executable> {
    let has_handle = |slot: &&Executable| slot.handle.load(SeqCst) == handle;
    slots_for(handle)
        .iter()
        .find(has_handle)
        .filter(|_| handle != 0)
}

/// Adds an executable that is not in the table, if there is room.
pub fn add(handle: usize, id: u32) {
    let claim = |slot: &&Executable| {
        slot.handle
            .compare_exchange(0, handle, SeqCst, SeqCst)
            .is_ok()
    };
    if let Some(slot) = slots_for(handle).iter().find(claim) {
        slot.id.store(id, Relaxed);
        slot.replays.store(0, Relaxed);
        slot.was_last_by_node.store(false, Relaxed);
        slot.was_ever_whole.store(false, Relaxed);
    }
}

pub fn remove(handle: usize) {
    if let Some(slot) = find(handle) {
        slot.handle.store(0, SeqCst);
    }
}

impl Executable {
    /// Returns the id that CUPTI's records use for the executable.
    pub fn id(&self) -> u32 {
        self.id.load(Relaxed)
    }

    /// Counts a replay, and returns whether it should be traced by node. The count starts again when
    /// `session` changes, so that even a short capture gets samples.
    #[inline]
    pub fn count_replay(&self, session: u32) -> bool {
        let is_same_session = self.session.load(Relaxed) == session;
        let index = if is_same_session {
            self.replays.load(Relaxed)
        } else {
            0
        };
        self.session.store(session, Relaxed);
        self.replays.store(index + 1, Relaxed);
        index < FIRST_REPLAYS || index % PERIOD >= PERIOD - IN_A_ROW
    }

    /// Notes how a replay is traced. Returns whether the previous one was traced by node.
    #[inline]
    pub fn note_replay(&self, is_by_node: bool) -> bool {
        let was_by_node = self.was_last_by_node.load(Relaxed);
        self.was_last_by_node.store(is_by_node, Relaxed);
        if !is_by_node {
            self.was_ever_whole.store(true, Relaxed);
        }
        was_by_node
    }

    pub fn was_ever_whole(&self) -> bool {
        self.was_ever_whole.load(Relaxed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_executable_has_its_first_16_replays_by_node_and_then_2_in_128() {
        let handles = Vec::from_iter((1..=2000).map(|index| 0x7f00_0000_0000 + index * 0x240));
        handles.iter().for_each(|handle| add(*handle, 1));
        for session in [0, 1] {
            for replay in 0..300 {
                let expected = matches!(replay, 0..16 | 126..128 | 254..256);
                let is_by_node = |handle: &usize| find(*handle).unwrap().count_replay(session);
                assert!(handles.iter().all(|handle| is_by_node(handle) == expected));
            }
        }
        remove(handles[0]);
        assert!(find(handles[0]).is_none() && find(0).is_none());
    }
}
