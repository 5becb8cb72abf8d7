//! Remembers, in bounded memory, which keys found no room for a row.

use super::key::Key;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

const WORDS: usize = 1 << 12;

/// A Bloom filter: it never misses a key that was added, and may claim one that was not.
#[derive(Clone, Default)]
pub struct RefusedKeys {
    /// The filter's bits. They are allocated when the first key is added.
    words: Vec<u64>,
}

/// Returns the index of the key's word, and a mask with the key's three bits in that word.
fn place(key: &Key<'_>) -> (usize, u64) {
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(key);
    let bit = |shift: u32| 1 << ((hash >> shift) % 64);
    (hash as usize % WORDS, bit(32) | bit(40) | bit(48))
}

impl RefusedKeys {
    pub fn add(&mut self, key: &Key<'_>) {
        let (word, bits) = place(key);
        self.words.resize(WORDS, 0);
        self.words[word] |= bits;
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    pub fn may_hold(&self, key: &Key<'_>) -> bool {
        if self.is_empty() {
            return false;
        }
        let (word, bits) = place(key);
        self.words[word] & bits == bits
    }

    pub fn merge(&mut self, other: &Self) {
        self.words
            .resize(self.words.len().max(other.words.len()), 0);
        for (word, bits) in self.words.iter_mut().zip(&other.words) {
            *word |= bits;
        }
    }
}
