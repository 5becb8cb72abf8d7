//! Intervals together with their threads and their place on the wall clock.

use super::list::{Intervals, Kind, NO_THREAD};
use crate::model::{End, Thread};
use foldhash::HashMap;
use std::cmp::Reverse;
use std::sync::Arc;

/// One stretch of a process's life that was recorded without a break.
pub struct Capture {
    pub intervals: Intervals,
    pub threads: HashMap<u32, Arc<Thread>>,
    /// Where the intervals' time 0 is on the wall clock.
    pub origin: i64,
    /// The first and the last time in it. Whatever did not end lasts until the last.
    pub extent: (i64, i64),
    /// How the ranges end that are still open then.
    pub open_ranges_end: End,
    /// Ranges and marks may be missing after this time. Open ranges are cut here.
    pub annotations_until: Option<i64>,
    /// The number of records that the profiler dropped, with the cause.
    pub losses: Vec<(u64, &'static str)>,
}

impl Capture {
    /// Collects the threads that have intervals.
    pub fn threads_of<'a>(
        intervals: &Intervals,
        name_of: impl Fn(u32) -> Option<&'a str>,
    ) -> HashMap<u32, Arc<Thread>> {
        let mut threads = HashMap::default();
        let tids = intervals.list.iter().map(|interval| interval.tid);
        for tid in tids.filter(|tid| *tid != NO_THREAD) {
            let new = || Arc::new(Thread::new(tid.into(), tid.into(), name_of(tid)));
            threads.entry(tid).or_insert_with(new);
        }
        threads
    }

    /// Sorts the intervals such that each comes before those inside it.
    pub fn sort(&mut self) {
        self.intervals.list.sort_unstable_by_key(|interval| {
            let order = match interval.kind {
                Kind::Push(texts) => texts.order,
                _ => u32::MAX,
            };
            (interval.start, Reverse(interval.end), order)
        });
    }

    #[inline]
    pub fn wall_clock(&self, time: i64) -> u64 {
        time.min(self.extent.1).saturating_add(self.origin) as u64
    }
}
