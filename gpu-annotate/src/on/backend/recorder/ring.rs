//! A queue of words from one writer to one reader, without a lock.

use crate::engine::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// `N` is a power of two. The ring has a cache line to itself.
#[repr(align(128))]
pub struct Ring<const N: usize> {
    words: Box<[AtomicU64; N]>,
    /// How many words were ever written, and read.
    written: AtomicUsize,
    read: AtomicUsize,
}

impl<const N: usize> Ring<N> {
    pub fn new() -> Self {
        // Starting from zeroed memory leaves pages untouched until they are needed.
        let words: Box<[_]> = vec![0; N].into_iter().map(AtomicU64::new).collect();
        let words = words.try_into().unwrap_or_else(|_| unreachable!("the length is N"));
        Self { words, written: AtomicUsize::new(0), read: AtomicUsize::new(0) }
    }

    /// For the writer.
    #[inline(always)]
    pub fn has_room(&self, words: usize) -> bool {
        self.written.load(Relaxed).wrapping_sub(self.read.load(Acquire)) + words <= N
    }

    /// For the writer, after [`Ring::has_room`]. The reader sees all of the words or none.
    #[inline(always)]
    pub fn write(&self, words: impl IntoIterator<Item = u64>) {
        let (mut at, slots) = (self.written.load(Relaxed), &*self.words);
        for word in words {
            slots[at % N].store(word, Relaxed);
            at = at.wrapping_add(1);
        }
        self.written.store(at, Release);
    }

    /// For the reader: gives `take` all that was written so far, and then frees its room.
    #[inline]
    pub fn read<R>(&self, take: impl FnOnce(Unread<'_, N>) -> R) -> R {
        let end = self.written.load(Acquire);
        let result = take(Unread { words: &self.words, at: self.read.load(Relaxed), end });
        self.read.store(end, Release);
        result
    }
}

pub struct Unread<'a, const N: usize> {
    words: &'a [AtomicU64; N],
    at: usize,
    end: usize,
}

impl<const N: usize> Iterator for Unread<'_, N> {
    type Item = u64;

    #[inline(always)]
    fn next(&mut self) -> Option<u64> {
        if self.at == self.end {
            return None;
        }
        let word = self.words[self.at % N].load(Relaxed);
        self.at = self.at.wrapping_add(1);
        Some(word)
    }
}
