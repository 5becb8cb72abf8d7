//! Intervals of time, and an index that finds those that are open at a given time.

use gpu_annotate_trace::RowKind;
use std::cell::Cell;

/// The time of one call of a range, on one thread.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub began: u64,
    pub ended: u64,
    pub thread: u64,
    pub kind: RowKind,
}

impl Span {
    pub fn duration(&self) -> u64 {
        self.ended.saturating_sub(self.began)
    }

    /// Whether `inner` lies inside this span, on the same thread.
    pub fn encloses(&self, inner: &Self) -> bool {
        self.thread == inner.thread && self.began <= inner.began && inner.ended <= self.ended
    }
}

/// Spans that may overlap, to be found by time.
#[derive(Default)]
pub struct SpanIndex {
    entries: Vec<Entry>,
    /// How many spans had begun at the time of the last query. The next query is usually near it.
    begun: Cell<usize>,
}

struct Entry {
    began: u64,
    ended: u64,
    /// The caller's number for the span.
    index: usize,
    /// One more than the position of the nearest earlier entry that ends later, or 0.
    outlasted_by: usize,
}

impl SpanIndex {
    /// Adds a span under a number of the caller's. Spans must come in the order of their begins.
    pub fn add(&mut self, began: u64, ended: u64, index: usize) {
        let outlasted_by = self.up_to_last_open(self.entries.len(), ended.saturating_add(1));
        self.entries.push(Entry {
            began,
            ended,
            index,
            outlasted_by,
        });
    }

    /// The numbers of the spans that were open at some time from `began` to `ended`, latest first.
    #[inline]
    pub fn during(&self, began: u64, ended: u64) -> impl Iterator<Item = usize> {
        let has_begun = |entry: &Entry| entry.began <= ended;
        let is_right = |count: &usize| {
            self.entries
                .split_at_checked(*count)
                .is_some_and(|(before, after)| {
                    before.last().is_none_or(has_begun) && !after.first().is_some_and(has_begun)
                })
        };
        let near = (self.begun.get()..self.begun.get() + 2).find(is_right);
        let mut count = near.unwrap_or_else(|| self.entries.partition_point(has_begun));
        self.begun.set(count);
        std::iter::from_fn(move || {
            count = self.up_to_last_open(count, began).checked_sub(1)?;
            Some(self.entries[count].index)
        })
    }

    /// Skips back from the first `count` entries to the last one that lasts until `time`, and
    /// returns the number of entries up to and including it.
    #[inline]
    fn up_to_last_open(&self, mut count: usize, time: u64) -> usize {
        while count > 0 && self.entries[count - 1].ended < time {
            count = self.entries[count - 1].outlasted_by;
        }
        count
    }
}
