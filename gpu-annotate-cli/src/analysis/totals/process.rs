//! The figures of one process: its events go into the recorder's own accumulators.

use super::sums::Sums;
use super::thread::ThreadSums;
use crate::analysis::device::{Collector, Joined, charges};
use crate::analysis::query::Query;
use crate::analysis::rows::RowFinder;
use crate::analysis::run_samples::CallSampler;
use crate::model::ProcessInfo;
use crate::model::{Consumer, End, Event, Fields, PerThread, Range, Source, Thread};
use crate::model::{MOST_OPEN, OpenRange, OpenRanges};
use gpu_annotate_trace::ThreadFigures;
use gpu_annotate_trace::format::Coverage;
use std::sync::Arc;

/// Replays a process, and returns its figures and its launch join. `other` gets the events too.
pub fn add_up(
    process: &dyn Source,
    query: &Query,
    other: &mut impl Consumer,
) -> (ProcessInfo, Sums, Joined) {
    let mut all = ProcessSums::new(query, process.info());
    let mut collector = Collector::new(query, process);
    let mut sampler = (query.runs).then(|| CallSampler::new(query, process.info()));
    let mut info = process.replay(&mut |thread: &Arc<Thread>, time, event: &Event<'_>| {
        all.event(thread, time, event);
        collector.event(thread, time, event);
        other.event(thread, time, event);
        if let Some(sampler) = &mut sampler {
            sampler.event(thread, time, event);
        }
    });
    let joined = collector.finish(query, process);
    all.sums.tally = sampler.map(|sampler| sampler.finish(&joined));
    info.open = all.left_open;
    info.open
        .extend((all.open_ranges.count > 0).then_some(all.open_ranges));
    all.sums.figures.merge(all.ranges.figures());
    charges::charge(&joined, &mut all.sums.figures, query.tree);
    info.add_caveats(&mut all.sums.figures.caveats);
    (info, all.sums, joined)
}

struct ProcessSums<'a> {
    query: &'a Query,
    info: &'a ProcessInfo,
    threads: PerThread<ThreadSums<'a>>,
    /// The figures of the threads that have ended.
    sums: Sums,
    left_open: Vec<OpenRanges>,
    /// The figures of start/end ranges, which belong to no thread.
    ranges: ThreadFigures,
    rows_of_ranges: RowFinder<'a>,
    open_ranges: OpenRanges,
    /// Some field that the query names has not been seen yet.
    seeks_fields: bool,
}

impl<'a> ProcessSums<'a> {
    fn new(query: &'a Query, info: &'a ProcessInfo) -> Self {
        Self {
            query,
            info,
            threads: PerThread::default(),
            sums: Sums::new(query),
            left_open: Vec::new(),
            ranges: ThreadFigures::new(query.options()),
            rows_of_ranges: RowFinder::new(query, info),
            open_ranges: OpenRanges {
                thread: None,
                role: None,
                count: 0,
                ranges: Vec::new(),
            },
            seeks_fields: query.fields().next().is_some(),
        }
    }

    #[inline]
    fn thread(&mut self, thread: &Thread) -> &mut ThreadSums<'a> {
        self.threads
            .get(thread, || ThreadSums::new(self.query, self.info))
    }

    #[inline]
    fn notice_fields(&mut self, fields: Fields<'_>) {
        if self.seeks_fields && !fields.is_empty() {
            self.seeks_fields = !self.sums.notice_fields(fields, self.query);
        }
    }

    fn range(&mut self, thread: &Thread, time: u64, range: &Range<'_>) {
        let (of, duration) = (&range.annotation, time - range.began);
        self.notice_fields(of.fields);
        let row = self.rows_of_ranges.row(thread, of, &mut self.ranges);
        if of.label.is_polled {
            self.ranges.set_polled(row);
        }
        self.ranges.overlapping(row, duration, range.end);
        if range.end == End::Unfinished {
            self.open_ranges.count += 1;
            let oldest = &mut self.open_ranges.ranges;
            let open = OpenRange {
                domain: of.label.domain.clone(),
                name: of.full_name().into_owned(),
                fields: of.fields.to_list(),
                open_for_ns: duration,
            };
            oldest.insert(
                oldest.partition_point(|older| older.open_for_ns >= duration),
                open,
            );
            oldest.truncate(MOST_OPEN);
        }
    }

    /// Handles every event but pushes and pops, which stay inline because they are the most frequent.
    #[inline(never)]
    fn other_event(&mut self, thread: &Thread, time: u64, event: &Event<'_>) {
        match *event {
            Event::Range(ref range) => self.range(thread, time, range),
            Event::Mark(ref of) => {
                self.notice_fields(of.fields);
                self.thread(thread).mark(thread, of);
            }
            Event::Sample { label, value } => {
                self.thread(thread).sample(thread, time, label, value)
            }
            Event::Work { fields, .. } => self.notice_fields(fields),
            Event::Pause => self.thread(thread).figures.cover(time, Coverage::Paused),
            Event::Gap => self.thread(thread).figures.cover(time, Coverage::Gap),
            Event::Resume => self.thread(thread).figures.cover(time, Coverage::Recorded),
            Event::Lost { count, cause } => self.ranges.lost(count, cause),
            Event::ThreadEnd => {
                if let Some(ended) = self.threads.remove(thread) {
                    self.sums.figures.merge(ended.figures.figures());
                    self.left_open.extend(ended.left_open);
                }
            }
            _ => {}
        }
    }
}

impl Consumer for ProcessSums<'_> {
    #[inline]
    fn event(&mut self, thread: &Arc<Thread>, time: u64, event: &Event<'_>) {
        match *event {
            Event::Push(ref of) => {
                self.notice_fields(of.fields);
                self.thread(thread).push(thread, time, of);
            }
            Event::Pop {
                beneath,
                end,
                fields,
            } => {
                self.notice_fields(fields);
                self.thread(thread).pop(thread, time, beneath, end);
            }
            _ => self.other_event(thread, time, event),
        }
    }
}
