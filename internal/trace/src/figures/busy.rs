//! How long a queue was busy, though its work overlaps and comes in any order.

use std::collections::BTreeMap;

/// Work may come this many pieces late and still be placed exactly.
const MOST_INTERVALS: usize = 1 << 14;

/// The figures of one queue.
#[derive(Clone, Debug, Default)]
pub struct Load {
    pub title: String,
    pub calls: u64,
    pub busy: u64,
    /// From its first work's beginning to its last one's end.
    pub span: u64,
}

/// The union of a queue's work.
#[derive(Default)]
pub struct BusyTime {
    pub title: String,
    calls: u64,
    busy: u64,
    /// The earliest beginning and the latest end.
    extent: Option<(u64, u64)>,
    /// The end of each recent busy interval by its beginning. They do not touch.
    intervals: BTreeMap<u64, u64>,
    /// Intervals before this time have been dropped.
    horizon: u64,
}

impl BusyTime {
    pub fn add(&mut self, begin: u64, end: u64) {
        let (first, last) = self.extent.unwrap_or((begin, end));
        self.extent = Some((first.min(begin), last.max(end)));
        self.calls += 1;
        // What comes very late is taken to overlap nothing.
        let before_horizon = end.min(self.horizon).saturating_sub(begin);
        self.busy = self.busy.saturating_add(before_horizon);
        if end > self.horizon {
            self.unite(begin.max(self.horizon), end);
        }
        if self.intervals.len() > MOST_INTERVALS {
            self.horizon = self.intervals.pop_first().map_or(0, |(_, end)| end);
        }
    }

    fn unite(&mut self, mut begin: u64, mut end: u64) {
        while let Some((&other_begin, &other_end)) = self.intervals.range(..=end).next_back() {
            if other_end < begin {
                break;
            }
            self.intervals.remove(&other_begin);
            self.busy -= other_end - other_begin;
            begin = begin.min(other_begin);
            end = end.max(other_end);
        }
        self.intervals.insert(begin, end);
        self.busy = self.busy.saturating_add(end - begin);
    }

    pub fn load(&self) -> Load {
        let span = self.extent.map_or(0, |(first, last)| last - first);
        Load {
            title: self.title.clone(),
            calls: self.calls,
            busy: self.busy.min(span),
            span,
        }
    }
}
