//! One encoder's timestamps, from their queries to the recorder.

use crate::pool::Page;
use crate::timeline::{Timeline, say_once};
use gpu_annotate::Work;
use std::fmt::Display;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;
use std::time::Instant;

/// A pass or a scope. It lasts from the first of its timestamps to the last.
struct Span {
    work: Work,
    /// The indices of its timestamps, in the order in which they were encoded.
    timestamps: Range<usize>,
}

/// The timed passes and scopes of one encoder. Dropping this returns its pages to the pool, and any
/// unreported work counts as never finished.
pub struct Timestamps {
    timeline: Arc<Timeline>,
    pages: Vec<Page>,
    count: usize,
    spans: Vec<Span>,
}

impl Timestamps {
    pub fn new(timeline: Arc<Timeline>) -> Self {
        Self {
            timeline,
            pages: Vec::new(),
            count: 0,
            spans: Vec::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// Returns whether work that is encoded now is timed.
    pub fn is_timing(&self) -> bool {
        self.timeline.is_timing()
    }

    /// Returns whether the encoder has queries that it must resolve itself, at its end.
    pub fn resolves_in_own_encoder(&self) -> bool {
        !self.is_empty() && !self.timeline.resolves_late
    }

    /// Reserves two queries for a pass, and returns their set and the first one's index. Returns
    /// `None` if the pass cannot be timed.
    pub fn for_pass(&mut self, name: &str, has_own: bool) -> Option<(&wgpu::QuerySet, u32)> {
        if !self.timeline.is_timing() {
            return None;
        }
        if has_own {
            say_once!(
                "a wgpu pass with timestamp_writes of its own has no device time; \
                 put a scope around it"
            );
            return None;
        }
        let (work, first) = (self.timeline.queue.submit(name), self.count);
        self.reserve(2)?;
        let timestamps = first..self.count;
        self.spans.push(Span { work, timestamps });
        self.last_queries(2)
    }

    /// Reserves two queries for a pass that only calibrates the clocks.
    pub fn for_calibration(&mut self) -> Option<(&wgpu::QuerySet, u32)> {
        self.reserve(2)?;
        self.last_queries(2)
    }

    /// Announces a scope, which charges it to the ranges that are open now. Returns its span's index.
    pub fn add_scope(&mut self, name: impl Display) -> usize {
        self.spans.push(Span {
            work: self.timeline.queue.submit(format_args!("{name}")),
            timestamps: self.count..self.count,
        });
        self.spans.len() - 1
    }

    /// Encodes the begin of the scope with this index. Returns `false` if no query is free for it.
    pub fn begin_scope(&mut self, scope: usize, encoder: &mut wgpu::CommandEncoder) -> bool {
        self.spans[scope].timestamps = self.count..self.count;
        self.write(encoder).is_some()
    }

    /// Encodes the end of the scope with this index.
    pub fn end_scope(&mut self, scope: usize, encoder: &mut wgpu::CommandEncoder) {
        let begin = self.spans[scope].timestamps.start;
        // Without its last timestamp, a scope would seem shorter than it was.
        if self.write(encoder).is_some() {
            self.spans[scope].timestamps.end = self.count;
        }
        if begin == self.count && !self.timeline.can_write_between_passes() {
            say_once!(
                "a wgpu scope with no pass inside has no device time, since the device lacks the \
                 feature TIMESTAMP_QUERY_INSIDE_ENCODERS"
            );
        }
    }

    /// Writes a timestamp between passes, if the device supports that. Returns `None` if no query
    /// is free.
    fn write(&mut self, encoder: &mut wgpu::CommandEncoder) -> Option<()> {
        if self.timeline.can_write_between_passes() {
            self.reserve(1)?;
            let (set, query) = self.last_queries(1)?;
            encoder.write_timestamp(set, query);
        }
        Some(())
    }

    fn reserve(&mut self, count: u32) -> Option<()> {
        let is_full = |page: &Page| page.used + count > page.capacity;
        if self.pages.last().is_none_or(is_full) {
            self.pages.push(self.timeline.acquire(self.pages.len())?);
        }
        self.pages.last_mut()?.used += count;
        self.count += count as usize;
        Some(())
    }

    fn last_queries(&self, count: u32) -> Option<(&wgpu::QuerySet, u32)> {
        let page = self.pages.last()?;
        Some((&page.set, page.first + page.used - count))
    }

    /// Encodes the commands that copy the queries' results to where the host can read them.
    pub fn resolve(&self, encoder: &mut wgpu::CommandEncoder) {
        for page in &self.pages {
            let queries = page.first..page.first + page.used;
            encoder.resolve_query_set(&page.set, queries, &page.resolved, 0);
        }
        // Some Vulkan drivers copy zeros in the command buffer that has resolved the queries. wgpu
        // gives the driver a new one after each pass. A second encoder would do the same, but wgpu
        // reuses encoders in turn, and resetting one takes as long as its largest frame ever did.
        encoder.begin_compute_pass(&Default::default());
        for page in &self.pages {
            encoder.copy_buffer_to_buffer(&page.resolved, 0, &page.readable, 0, page.used_bytes());
        }
    }

    /// Tells the recorder that the encoder has been submitted. Only its first spans can have kept
    /// the device waiting.
    pub fn launched(&self) {
        let first = self
            .spans
            .iter()
            .take_while(|span| span.timestamps.start == 0);
        first.for_each(|span| span.work.launched());
    }

    /// Reports the spans once their results are mapped, in whichever `submit` or `poll` notices that.
    ///
    /// The device wrote the timestamps after `submitted` and before `completed`, which by default is
    /// the time of reading.
    pub fn report_when_read(self, submitted: Instant, completed: Option<Instant>) {
        let shared = Arc::new(Submitted {
            timestamps: self,
            submitted,
            completed,
        });
        for page in &shared.timestamps.pages {
            let (held, bytes) = (Arc::clone(&shared), ..page.used_bytes());
            page.readable
                .map_async(wgpu::MapMode::Read, bytes, move |_| drop(held));
        }
    }

    /// Reads all timestamps, in nanoseconds. Returns `None` if a buffer could not be mapped, as on
    /// a lost device.
    fn read(&mut self) -> Option<Vec<u64>> {
        let mut times = Vec::with_capacity(self.count);
        for page in &mut self.pages {
            page.read(|ticks| times.push(self.timeline.period.nanoseconds(ticks)));
        }
        (times.len() == self.count).then_some(times)
    }

    fn report(&mut self, host: RangeInclusive<Instant>) -> Option<()> {
        let times = self.read()?;
        let (first, last) = (*times.first()?, *times.last()?);
        let before = self.timeline.observe_encoder(first..=last, host);
        for Span { work, timestamps } in self.spans.drain(..) {
            let previous = times[..timestamps.start].last().unwrap_or(&before);
            if let [begin, .., end] = times[timestamps] {
                let (begin, end) = own_time(*previous, begin, end);
                work.finish(begin, end);
            }
        }
        Some(())
    }
}

impl Drop for Timestamps {
    fn drop(&mut self) {
        for page in self.pages.drain(..) {
            self.timeline.release(page);
        }
    }
}

/// Reports the timestamps when it is dropped. Each page's callback holds a reference, so that
/// happens once the last page is mapped.
struct Submitted {
    timestamps: Timestamps,
    submitted: Instant,
    completed: Option<Instant>,
}

impl Drop for Submitted {
    fn drop(&mut self) {
        let completed = self.completed.unwrap_or_else(Instant::now);
        self.timestamps.report(self.submitted..=completed);
    }
}

/// Returns a span's interval without the time that it waited behind earlier work, which ended at
/// `previous`.
///
/// A pass's begin is stamped when it enters the pipeline, where it may still wait. A missing begin
/// gives zeros, which the recorder counts as invalid.
fn own_time(previous: u64, begin: u64, end: u64) -> (u64, u64) {
    if begin == 0 {
        (0, 0)
    } else if (begin..=end).contains(&previous) {
        (previous, end)
    } else {
        (begin, end)
    }
}

#[test]
fn a_pass_does_not_include_the_one_before_it() {
    assert_eq!(own_time(50, 10, 80), (50, 80));
    assert_eq!(own_time(5, 10, 80), (10, 80));
    assert_eq!(own_time(90, 10, 80), (10, 80));
    assert_eq!(own_time(50, 0, 80), (0, 0));
}
