//! Matches the halves of start/end ranges, which may be on different threads and in either order in
//! the file.

use crate::model::{Consumer, End, Event, Fields, KeptAnnotation, Range, Thread};
use foldhash::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

pub struct Start {
    pub time: u64,
    pub thread: Arc<Thread>,
    pub annotation: KeptAnnotation,
    pub is_allocation: bool,
}

pub struct Finish {
    pub time: u64,
    /// The begin time of the range. The file has it wherever the track alone would not identify the
    /// range.
    pub began: Option<u64>,
    pub end: End,
    /// The encoded arguments of the end.
    pub fields: Vec<u8>,
}

/// The starts and ends whose other half has not been read yet.
#[derive(Default)]
pub struct Ranges {
    /// The latest start on each track, which holds one range at a time. Starts are boxed, since a
    /// table of 100,000 whole ones would miss the cache at each use.
    starts: HashMap<u64, Box<Start>>,
    /// The starts whose ends come later in the file than their track's next start, by track and
    /// time.
    overtaken: HashMap<(u64, u64), Box<Start>>,
    /// The ends that came before their starts, by track and `began`.
    early_ends: HashMap<(u64, Option<u64>), Finish>,
}

impl Ranges {
    pub fn is_open(&self, track: u64) -> bool {
        self.starts.contains_key(&track)
    }

    /// Adds a start, and returns the whole range if its end has come before.
    #[inline]
    pub fn start(&mut self, track: u64, start: Box<Start>) -> Option<(Box<Start>, Finish)> {
        if !self.early_ends.is_empty() {
            let mut keys = [Some(start.time), None].into_iter();
            if let Some(finish) = keys.find_map(|began| self.early_ends.remove(&(track, began))) {
                return Some((start, finish));
            }
        }
        if let Some(earlier) = self.starts.insert(track, start) {
            self.overtaken.insert((track, earlier.time), earlier);
        }
        None
    }

    /// Adds an end, and returns the whole range if its start has come before.
    #[inline]
    pub fn finish(&mut self, track: u64, finish: Finish) -> Option<(Box<Start>, Finish)> {
        let is_meant = |start: &Start| finish.began.is_none_or(|began| began == start.time);
        let start = match (self.starts.entry(track), finish.began) {
            (Entry::Occupied(latest), _) if is_meant(latest.get()) => Some(latest.remove()),
            (_, Some(began)) => self.overtaken.remove(&(track, began)),
            (_, None) => None,
        };
        let Some(start) = start else {
            self.early_ends.insert((track, finish.began), finish);
            return None;
        };
        Some((start, finish))
    }

    /// Emits, as unfinished at `time`, the ranges that never ended.
    pub fn close(self, time: u64, to: &mut dyn Consumer) {
        let mut open: Vec<_> = self.starts.into_values().collect();
        open.extend(self.overtaken.into_values());
        open.sort_by_key(|start| start.time);
        for mut start in open {
            start.emit(time, End::Unfinished, Fields::default(), to);
        }
    }
}

impl Start {
    pub fn emit(&mut self, time: u64, end: End, late: Fields<'_>, to: &mut dyn Consumer) {
        self.annotation.add_fields(late);
        let range = Range {
            annotation: self.annotation.get(),
            began: self.time,
            end,
        };
        let event = match self.is_allocation {
            true => Event::Allocation(range),
            false => Event::Range(range),
        };
        to.event(&self.thread, time.max(self.time), &event);
    }
}
