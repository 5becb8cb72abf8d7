//! A queue of words from one writer to one reader, without a lock.
//!
//! What is written together lies together, so the reader can use it in place. Where it would not fit
//! before the end, the writer leaves a gap and begins the next lap.

use super::primitives::atomic::AtomicU64;
use super::primitives::unsync_bytes;
use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// It has a cache line to itself. Its places count on from lap to lap.
#[repr(align(64))]
pub struct Ring {
    /// Their number is a power of two.
    words: Vec<AtomicU64>,
    /// One less than that. Being narrow, it tells the compiler that an index cannot overflow.
    mask: u32,
    /// The place of the next word.
    written: AtomicU64,
    /// How far the writer may go: the reader's place, plus the capacity.
    limit: AtomicU64,
    /// Where the latest gap begins.
    gap: AtomicU64,
}

/// A ring as its writer keeps it, without a destructor. A signal handler that has interrupted a write
/// finds it borrowed.
pub type Held = RefCell<ManuallyDrop<Option<Arc<Ring>>>>;

/// Room for some words, which the reader cannot see yet.
pub struct Room<'a> {
    words: std::slice::Iter<'a, AtomicU64>,
    end: u64,
}

impl Room<'_> {
    #[inline(always)]
    pub fn put(&mut self, word: u64) {
        if let Some(place) = self.words.next() {
            place.store(word.to_le(), Relaxed);
        }
    }

    /// Fills the rest with the bytes of whole words.
    #[inline(always)]
    pub fn fill(&self, bytes: &[u8]) {
        for (place, word) in self.words.as_slice().iter().zip(bytes.chunks_exact(8)) {
            let word = word.try_into().map_or(0, u64::from_ne_bytes);
            place.store(word, Relaxed);
            // Keeps the loop from being unrolled, which costs a few words more than it saves.
            std::hint::black_box(());
        }
    }
}

impl Ring {
    /// With room for at least so many words. `None` if there is no memory for that.
    pub fn new(capacity: usize) -> Option<Self> {
        let capacity = capacity.checked_next_power_of_two()?;
        let mut words = Vec::new();
        words.try_reserve_exact(capacity).ok()?;
        words.resize_with(capacity, || AtomicU64::new(0));
        Some(Self {
            words,
            mask: u32::try_from(capacity - 1).ok()?,
            written: AtomicU64::new(0),
            limit: AtomicU64::new(capacity as u64),
            gap: AtomicU64::new(u64::MAX),
        })
    }

    pub fn capacity(&self) -> usize {
        self.words.len()
    }

    /// For the reader.
    pub fn is_empty(&self) -> bool {
        self.written.load(Acquire) + self.words.len() as u64 == self.limit.load(Relaxed)
    }

    #[inline(always)]
    fn index_of(&self, place: u64) -> usize {
        (place as u32 & self.mask) as usize
    }

    fn lap_after(&self, place: u64) -> u64 {
        place + (self.words.len() - self.index_of(place)) as u64
    }

    /// For the writer: where to put `length` words, if this lap has room for them.
    #[inline(always)]
    pub fn reserve(&self, length: usize) -> Option<Room<'_>> {
        let at = self.written.load(Relaxed);
        let (index, end) = (self.index_of(at), at + length as u64);
        if end > self.limit.load(Acquire) {
            return None;
        }
        let words = self.words.get(index..index + length)?.iter();
        Some(Room { words, end })
    }

    /// For the writer: begins the next lap, if only that has room for `length` words.
    pub fn wrap_for(&self, length: usize) {
        let at = self.written.load(Relaxed);
        let (next_lap, length) = (self.lap_after(at), length as u64);
        // The reader is then in this lap, and has no more need of the last gap.
        if at + length > next_lap && next_lap + length <= self.limit.load(Acquire) {
            self.gap.store(at, Relaxed);
            self.written.store(next_lap, Release);
        }
    }

    /// For the writer. The reader sees all that was put, or none of it.
    #[inline(always)]
    pub fn publish(&self, room: Room<'_>) {
        self.written.store(room.end, Release);
    }

    /// For the reader: calls `prepare` once it is settled what is read, and gives `take` all that was
    /// written until then, in one or two pieces of little-endian words.
    ///
    /// # Safety
    /// One thread at a time writes, and one at a time reads.
    pub unsafe fn read<T>(&self, prepare: impl FnOnce() -> T, mut take: impl FnMut(&[u8], &T)) {
        let capacity = self.words.len() as u64;
        let end = self.written.load(Acquire);
        let gap = self.gap.load(Relaxed);
        let mut at = self.limit.load(Relaxed) - capacity;
        let prepared = prepare();
        while at < end {
            let next_lap = self.lap_after(at);
            let has_gap = (at..next_lap).contains(&gap);
            let length = end.min(if has_gap { gap } else { next_lap }) - at;
            let words = &self.words[self.index_of(at)..][..length as usize];
            // SAFETY: they are published, and the writer keeps off until the limit moves. A copy took
            // a tenth of the recorder's instructions.
            let bytes = unsafe { unsync_bytes(words) };
            take(bytes.as_ref(), &prepared);
            at = end.min(next_lap);
            self.limit.store(at + capacity, Release);
        }
    }
}
