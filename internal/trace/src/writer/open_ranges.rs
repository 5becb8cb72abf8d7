//! The start/end ranges that a thread has begun since its last flush.

use super::arguments::EndFields;
use super::pools::Lease;
use crate::figures::RowId;
use rustc_hash::FxHashMap;

/// How many of the latest ranges are found by linear search. Older ones move to a hash map.
const MOST_RECENT: usize = 16;

#[derive(Clone, Copy)]
pub struct OpenRange {
    pub id: u64,
    pub began: u64,
    /// The range's row, or `None` for the lifetime of an allocation.
    pub row: Option<RowId>,
    /// The range's track, or `None` if no packets are written.
    pub lease: Option<Lease>,
}

/// The end of a range whose start this thread does not have.
pub struct RangeEnd {
    pub time: u64,
    pub fields: EndFields,
}

#[derive(Default)]
pub struct OpenRanges {
    recent: Vec<OpenRange>,
    older: FxHashMap<u64, OpenRange>,
}

impl OpenRanges {
    #[inline(always)]
    pub fn insert(&mut self, range: OpenRange) {
        if self.recent.len() == MOST_RECENT {
            self.age();
        }
        self.recent.push(range);
    }

    #[inline(never)]
    fn age(&mut self) {
        let ranges = self.recent.drain(..);
        self.older.extend(ranges.map(|range| (range.id, range)));
    }

    #[inline(always)]
    pub fn remove(&mut self, id: u64) -> Option<OpenRange> {
        if self.recent.last().is_some_and(|range| range.id == id) {
            return self.recent.pop();
        }
        match self.recent.iter().rposition(|range| range.id == id) {
            Some(index) => Some(self.recent.swap_remove(index)),
            None => self.older.remove(&id),
        }
    }

    /// Removes all ranges. They are sorted by id, so that their tracks stay in an order that suits
    /// a reader's cache.
    pub fn take_all(&mut self) -> Vec<OpenRange> {
        let mut all: Vec<_> = std::mem::take(&mut self.older).into_values().collect();
        all.append(&mut self.recent);
        all.sort_unstable_by_key(|range| range.id);
        all
    }
}
