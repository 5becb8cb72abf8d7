//! A lock-free, single-producer, single-consumer ring buffer of 64-bit words.
//!
//! Each record is contiguous, so the reader can use it in place. If a record does not fit before
//! the end of the buffer, the writer leaves a gap and wraps around.

use super::primitives::atomic::AtomicU64;
use super::primitives::unsync_bytes;
use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// A single-producer, single-consumer ring buffer, aligned to a cache line of its own. Positions
/// count words from the first write and never wrap; masking one gives its index.
#[repr(align(64))]
pub struct Ring {
    /// The storage, whose length is a power of two.
    words: Vec<AtomicU64>,
    /// The length of `words` minus one. As a `u32`, it shows the compiler that no index overflows.
    mask: u32,
    /// The position at which the next word will be written.
    written: AtomicU64,
    /// The position that the writer must not pass: the reader's position plus the capacity.
    limit: AtomicU64,
    /// The position at which the most recent gap begins.
    gap: AtomicU64,
}

/// The writing thread's handle to its ring, which needs no destructor. A signal handler that
/// interrupts a write finds it already borrowed.
pub type WriterHandle = RefCell<ManuallyDrop<Option<Arc<Ring>>>>;

/// Space reserved in a [`Ring`] for one record. The reader sees it only once it is published.
pub struct Reservation<'a> {
    words: std::slice::Iter<'a, AtomicU64>,
    end: u64,
}

impl Reservation<'_> {
    #[inline(always)]
    pub fn put(&mut self, word: u64) {
        if let Some(slot) = self.words.next() {
            slot.store(word.to_le(), Relaxed);
        }
    }

    /// Copies `bytes`, whose length is a multiple of eight, into the remaining space.
    #[inline(always)]
    pub fn fill(&self, bytes: &[u8]) {
        for (slot, word) in self.words.as_slice().iter().zip(bytes.chunks_exact(8)) {
            let word = word.try_into().map_or(0, u64::from_ne_bytes);
            slot.store(word, Relaxed);
            // Prevents loop unrolling, which costs more than it saves for a few words.
            std::hint::black_box(());
        }
    }
}

impl Ring {
    /// Creates a ring with space for at least `capacity` words, or returns `None` if out of memory.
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

    /// Returns whether there is nothing to read. Only the reader may call this.
    pub fn is_empty(&self) -> bool {
        self.written.load(Acquire) + self.words.len() as u64 == self.limit.load(Relaxed)
    }

    #[inline(always)]
    fn index_of(&self, position: u64) -> usize {
        (position as u32 & self.mask) as usize
    }

    /// Returns the first position of the next pass around the buffer.
    fn lap_after(&self, position: u64) -> u64 {
        position + (self.words.len() - self.index_of(position)) as u64
    }

    /// Reserves `length` contiguous words for the writer. Returns `None` if the ring is too full,
    /// or if they do not fit before its end; see [`Self::wrap_for`].
    #[inline(always)]
    pub fn reserve(&self, length: usize) -> Option<Reservation<'_>> {
        let at = self.written.load(Relaxed);
        let (index, end) = (self.index_of(at), at + length as u64);
        if end > self.limit.load(Acquire) {
            return None;
        }
        let words = self.words.get(index..index + length)?.iter();
        Some(Reservation { words, end })
    }

    /// Moves the writer to the start of the buffer, if `length` words fit there but not at the end.
    pub fn wrap_for(&self, length: usize) {
        let at = self.written.load(Relaxed);
        let (next_lap, length) = (self.lap_after(at), length as u64);
        // If the limit allows this, the reader has passed the previous gap, so it can be
        // overwritten.
        if at + length > next_lap && next_lap + length <= self.limit.load(Acquire) {
            self.gap.store(at, Relaxed);
            self.written.store(next_lap, Release);
        }
    }

    /// Makes the reserved words visible to the reader, all at once.
    #[inline(always)]
    pub fn publish(&self, room: Reservation<'_>) {
        self.written.store(room.end, Release);
    }

    /// Consumes everything published so far. It calls `prepare` once the extent of the read is
    /// fixed, and then passes the little-endian words to `take`, in one or two slices.
    ///
    /// # Safety
    /// Only one thread may write at a time, and only one may read at a time.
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
            // SAFETY: these words are published, and the writer does not reuse them until `limit`
            // moves. Copying them instead took a tenth of the recorder's instructions.
            let bytes = unsafe { unsync_bytes(words) };
            take(bytes.as_ref(), &prepared);
            at = end.min(next_lap);
            self.limit.store(at + capacity, Release);
        }
    }
}
