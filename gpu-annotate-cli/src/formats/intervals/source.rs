//! A process whose events come from the intervals of one or more captures.

use super::capture::Capture;
use super::replay::replay;
use crate::model::{Consumer, Event, ProcessInfo, Source, Thread};
use std::path::{Path, PathBuf};
use std::sync::Arc;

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
