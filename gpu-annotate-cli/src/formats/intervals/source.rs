//! A process whose events come from the intervals of one or more captures.

use super::replay::replay;
use super::{Intervals, Kind, NO_THREAD};
use crate::model::{Consumer, End, Event, ProcessInfo, Source, Thread};
use foldhash::HashMap;
use std::cmp::Reverse;
use std::path::{Path, PathBuf};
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

pub struct IntervalSource {
    path: PathBuf,
    info: ProcessInfo,
    captures: Vec<Capture>,
    /// The threads of all captures, in the order of their ids.
    threads: Vec<Arc<Thread>>,
}

impl IntervalSource {
    /// Takes at least one capture. They must be in order of time, and each must have been sorted.
    pub fn new(path: PathBuf, mut info: ProcessInfo, captures: Vec<Capture>) -> Self {
        let mut threads = Vec::new();
        for capture in &captures {
            info.notice_time(capture.wall_clock(capture.extent.0));
            info.notice_time(capture.wall_clock(capture.extent.1));
            threads.extend(capture.threads.values().cloned());
        }
        threads.sort_by_key(|thread| thread.id);
        threads.dedup_by_key(|thread| thread.id);
        Self {
            path,
            info,
            captures,
            threads,
        }
    }
}

impl Source for IntervalSource {
    fn path(&self) -> &Path {
        &self.path
    }

    fn info(&self) -> &ProcessInfo {
        &self.info
    }

    fn replay(&self, to: &mut dyn Consumer) -> ProcessInfo {
        let emit_on_all_threads = |to: &mut dyn Consumer, time, event| {
            for thread in &self.threads {
                to.event(thread, time, &event);
            }
        };
        let mut end = 0;
        for (index, capture) in self.captures.iter().enumerate() {
            if index > 0 {
                emit_on_all_threads(to, end, Event::Gap);
                let begin = capture.wall_clock(capture.extent.0);
                emit_on_all_threads(to, begin, Event::Resume);
            }
            // A profiler may count its ids from 1 again in each capture.
            replay(capture, (index as u64) << 32, to);
            end = capture.wall_clock(capture.extent.1);
        }
        emit_on_all_threads(to, self.info.ended_ns, Event::ThreadEnd);
        self.info.clone()
    }
}
