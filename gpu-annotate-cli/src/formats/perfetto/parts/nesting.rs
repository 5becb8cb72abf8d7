//! Combines the events that several parts have of one thread, taken in the order of time, into one
//! properly nested stream.

use super::lanes::Lane;
use super::part::TracePart;
use crate::model::{Consumer, End, Event, Launch, Range, Thread};
use foldhash::HashMap;
use gpu_annotate_trace::format::Coverage;
use gpu_annotate_trace::{ApiCall, DeviceMemory, DeviceWork};
use std::sync::Arc;

pub struct Nesting<'a> {
    parts: &'a [TracePart],
    to: &'a mut dyn Consumer,
    /// The joined threads, by the operating system's thread id.
    threads: HashMap<u64, Arc<Thread>>,
    /// The index of the part whose events are arriving.
    pub part: usize,
    lane: usize,
    tid: u64,
    /// For each lane, the id of its copy of the crate, and its current coverage of the thread, if
    /// any.
    lanes: Vec<(u64, Option<Coverage>)>,
    /// The lane of each open push.
    open: Vec<usize>,
    emitted_coverage: Coverage,
    latest: u64,
    /// How many ranges were still open at the end of their part, and went on afterwards.
    pub cut_ranges: u64,
}

impl<'a> Nesting<'a> {
    pub fn new(parts: &'a [TracePart], to: &'a mut dyn Consumer) -> Self {
        Self {
            parts,
            to,
            threads: HashMap::default(),
            part: 0,
            lane: 0,
            tid: 0,
            lanes: Vec::new(),
            open: Vec::new(),
            emitted_coverage: Coverage::Recorded,
            latest: 0,
            cut_ranges: 0,
        }
    }

    pub fn begin_thread(&mut self, lanes: &[Lane]) {
        let at_first = |lane: &Lane| {
            let info = &self.parts[lane.part].info;
            (
                info.copy_id,
                (info.captures == 0).then_some(Coverage::Recorded),
            )
        };
        self.lanes = lanes.iter().map(at_first).collect();
        (self.tid, self.emitted_coverage, self.latest) = (lanes[0].tid, Coverage::Recorded, 0);
    }

    pub fn enter(&mut self, lane: usize, part: usize) {
        (self.lane, self.part) = (lane, part);
    }

    pub fn end_thread(&mut self) {
        self.emit(self.latest, &Event::ThreadEnd);
    }

    pub fn event(&mut self, thread: &Thread, time: u64, event: &Event<'_>) {
        let joined = self.joined(thread);
        match *event {
            Event::Push(_) => {
                self.lanes[self.lane].1.get_or_insert(Coverage::Recorded);
                self.open.push(self.lane);
                self.emit(time, event);
            }
            Event::Pop { end, fields, .. } => {
                let Some(beneath) = self.open.iter().rev().position(|lane| *lane == self.lane)
                else {
                    return;
                };
                self.open.remove(self.open.len() - 1 - beneath);
                let end = self.true_end(end);
                self.emit(
                    time,
                    &Event::Pop {
                        beneath,
                        end,
                        fields,
                    },
                );
            }
            Event::Resume => self.lanes[self.lane].1 = Some(Coverage::Recorded),
            Event::Pause => self.lanes[self.lane].1 = Some(Coverage::Paused),
            Event::Gap => self.lanes[self.lane].1 = Some(Coverage::Gap),
            Event::ThreadEnd => self.lanes[self.lane].1 = None,
            Event::Mark(_) => self.emit(time, event),
            Event::Launch(launch) => {
                self.lanes[self.lane].1.get_or_insert(Coverage::Recorded);
                let id = self.distinct(launch.id);
                self.emit(time, &Event::Launch(Launch { id, ..launch }));
            }
            Event::Call(call) => {
                let launch = self.distinct(call.launch);
                self.emit(time, &Event::Call(ApiCall { launch, ..call }));
            }
            Event::Captured { .. } => self.emit(time, event),
            Event::Memory { memory, device } => {
                let call = self.distinct(memory.call);
                let memory = DeviceMemory { call, ..memory };
                self.to
                    .event(&joined, time, &Event::Memory { memory, device });
            }
            Event::Launched { id } => self.to.event(
                &joined,
                time,
                &Event::Launched {
                    id: self.distinct(id),
                },
            ),
            Event::Abandoned { id } => self.to.event(
                &joined,
                time,
                &Event::Abandoned {
                    id: self.distinct(id),
                },
            ),
            Event::Work {
                work,
                device,
                fields,
            } => {
                let (id, queue) = (self.distinct(work.id), self.distinct(work.queue));
                let work = &DeviceWork { id, queue, ..*work };
                self.to.event(
                    &joined,
                    time,
                    &Event::Work {
                        work,
                        device,
                        fields,
                    },
                );
            }
            Event::Range(range) => {
                let end = self.true_end(range.end);
                self.to
                    .event(&joined, time, &Event::Range(Range { end, ..range }));
            }
            _ => self.to.event(&joined, time, event),
        }
        if matches!(
            event,
            Event::Push(_)
                | Event::Launch(_)
                | Event::Pop { .. }
                | Event::Resume
                | Event::Pause
                | Event::Gap
                | Event::ThreadEnd
        ) {
            self.emit_coverage(time);
        }
    }

    /// Returns the joined thread for a part's thread, under the latest name that any part gives it.
    fn joined(&mut self, thread: &Thread) -> Arc<Thread> {
        let renumbered = || {
            Arc::new(Thread {
                id: thread.tid,
                ..thread.clone()
            })
        };
        let joined = self.threads.entry(thread.tid).or_insert_with(renumbered);
        if joined.title != thread.title && thread.name().is_some() {
            *joined = renumbered();
        }
        Arc::clone(joined)
    }

    /// Makes a launch or queue id unique in the process. Each copy of the crate numbers its own
    /// from 1.
    fn distinct(&self, id: u64) -> u64 {
        match id {
            0 => 0,
            _ => id.wrapping_add(self.parts[self.part].info.copy_id),
        }
    }

    /// Turns an unfinished range into a cut one if its copy of the crate has a later part.
    fn true_end(&mut self, end: End) -> End {
        let (later, own) = (&self.parts[..self.part], &self.parts[self.part].info);
        if end == End::Whole || later.iter().all(|part| part.info.copy_id != own.copy_id) {
            return end;
        }
        self.cut_ranges += 1;
        End::Cut
    }

    /// Emits the thread's coverage if it has changed. It is the best coverage among the parts of
    /// the copy of the crate that the innermost range comes from.
    fn emit_coverage(&mut self, time: u64) {
        let copy = self.lanes[*self.open.last().unwrap_or(&self.lane)].0;
        let of_copy = self.lanes.iter().filter(|lane| lane.0 == copy);
        let coverage = of_copy
            .filter_map(|lane| lane.1)
            .min()
            .unwrap_or(Coverage::Gap);
        if coverage != std::mem::replace(&mut self.emitted_coverage, coverage) {
            self.emit(time, &Event::of_coverage(coverage));
        }
    }

    fn emit(&mut self, time: u64, event: &Event<'_>) {
        self.latest = self.latest.max(time);
        if let Some(thread) = self.threads.get(&self.tid) {
            self.to.event(thread, self.latest, event);
        }
    }
}
