//! A sweep over sorted intervals that emits their events in order of time.

use super::capture::Capture;
use super::list::{Call, Interval, Kind, NEVER, Work};
use crate::model::{Consumer, End, Event, Fields, Launch, PerThread, Range, Thread};
use gpu_annotate_trace::{ApiCall, DeviceMemory, DeviceWork, Expects};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

/// Emits all events of a capture but the ends of its threads. `id_base` is added to launches' ids.
pub fn replay(capture: &Capture, id_base: u64, to: &mut dyn Consumer) {
    let list = &capture.intervals.list;
    let mut sweep = Sweep {
        capture,
        list,
        id_base,
        stacks: PerThread::default(),
        due: BinaryHeap::new(),
        no_thread: Arc::default(),
        to,
    };
    if let Some(time) = capture.annotations_until {
        sweep.due.push((Reverse(time), Due::Gap));
    }
    for (index, interval) in list.iter().enumerate() {
        // A range includes its end, so a call or a mark that takes no time there is inside it.
        let is_instant = interval.start == interval.end && !matches!(interval.kind, Kind::Push(_));
        sweep.catch_up(interval.start.saturating_sub(is_instant.into()));
        sweep.begin(index);
    }
    sweep.catch_up(NEVER);
    for &(count, cause) in &capture.losses {
        let time = capture.wall_clock(NEVER);
        let thread = capture.threads.values().min_by_key(|thread| thread.id);
        let thread = thread.unwrap_or(&sweep.no_thread);
        sweep.to.event(thread, time, &Event::Lost { count, cause });
    }
}

struct Sweep<'a> {
    capture: &'a Capture,
    list: &'a [Interval],
    id_base: u64,
    stacks: PerThread<Vec<OpenPush>>,
    /// The events that are still to come, by time. Of two ends at one time, the inner comes first.
    due: BinaryHeap<(Reverse<i64>, Due)>,
    no_thread: Arc<Thread>,
    to: &'a mut dyn Consumer,
}

/// A later event, with the index of its interval. Of two at one time, the later variant comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Due {
    Gap,
    Launch(usize),
    End(usize),
}

struct OpenPush {
    index: usize,
    /// The earliest end of this push and those around it, so that a launch need not search the stack.
    first_end: i64,
}

impl Sweep<'_> {
    #[inline]
    fn emit(&mut self, interval: &Interval, time: i64, event: &Event<'_>) {
        let thread = self.capture.threads.get(&interval.tid);
        let time = self.capture.wall_clock(time);
        self.to
            .event(thread.unwrap_or(&self.no_thread), time, event);
    }

    fn stack(&mut self, interval: &Interval) -> &mut Vec<OpenPush> {
        self.stacks.by_id(interval.tid.into(), Vec::new)
    }

    fn launch_id(&self, id: u32) -> u64 {
        match id {
            0 => 0,
            id => self.id_base + u64::from(id),
        }
    }

    /// When a range's end is emitted.
    fn end_of(&self, range: &Interval) -> i64 {
        let limit = self.capture.annotations_until;
        range.end.min(limit.unwrap_or(NEVER))
    }

    fn begin(&mut self, index: usize) {
        let (interval, all) = (&self.list[index], &self.capture.intervals);
        let event = match interval.kind {
            Kind::Push(texts) => {
                self.open(index);
                self.schedule_end(index);
                Event::Push(all.annotation(texts))
            }
            Kind::Start(_) => return self.schedule_end(index),
            Kind::Mark(texts) => Event::Mark(all.annotation(texts)),
            Kind::Call(call) => return self.call(index, call),
            Kind::Work(work) => return self.work(interval, work),
            Kind::Captured {
                node,
                capture_began,
            } => Event::Captured {
                node,
                capture_began: self.capture.wall_clock(capture_began),
                earlier: &[],
            },
            Kind::Memory {
                call,
                device,
                address,
                bytes,
                is_release,
            } => Event::Memory {
                memory: DeviceMemory {
                    call: self.launch_id(call),
                    address,
                    bytes,
                    is_release,
                },
                device: &all.devices[device as usize],
            },
        };
        self.emit(interval, interval.start, &event);
    }

    fn open(&mut self, index: usize) {
        let interval = &self.list[index];
        let end = self.end_of(interval);
        let stack = self.stack(interval);
        let first_end = stack.last().map_or(end, |outer| outer.first_end.min(end));
        stack.push(OpenPush { index, first_end });
    }

    fn schedule_end(&mut self, index: usize) {
        let end = self.end_of(&self.list[index]);
        self.due.push((Reverse(end), Due::End(index)));
    }

    fn call(&mut self, index: usize, call: Call) {
        let (interval, capture) = (&self.list[index], self.capture);
        if call.expects.is_some() {
            self.launch(index, interval.start);
        }
        if call.is_reported {
            let event = Event::Call(ApiCall {
                name: &capture.intervals.functions[call.function as usize],
                begin: capture.wall_clock(interval.start),
                end: capture.wall_clock(interval.end),
                is_unfinished: interval.end == NEVER,
                is_synchronizing: call.is_synchronizing,
                launch: call.expects.map_or(0, |_| self.launch_id(call.id)),
                error: call.error,
            });
            self.emit(interval, interval.start, &event);
        }
    }

    /// A range that ends during the call does not pay for its work, so the launch waits for that end.
    fn launch(&mut self, index: usize, time: i64) {
        let interval = &self.list[index];
        let Kind::Call(call) = interval.kind else {
            return;
        };
        // Ranges that began during the call do not count.
        let mut stack = self.stack(interval).iter().rev();
        let around = stack.find(|open| open.index < index);
        let first_end = around.map_or(NEVER, |open| open.first_end);
        if first_end < interval.end {
            return self.due.push((Reverse(first_end), Due::Launch(index)));
        }
        let event = Event::Launch(Launch {
            id: self.launch_id(call.id),
            expects: call.expects.unwrap_or(Expects::Any),
            returned: self.capture.wall_clock(interval.end),
            name: "",
        });
        self.emit(interval, time, &event);
    }

    fn work(&mut self, interval: &Interval, work: Work) {
        let all = &self.capture.intervals;
        let label = &all.work_labels[work.label as usize];
        let queue = &all.queues[work.queue as usize];
        let work = &DeviceWork {
            id: self.launch_id(work.launch),
            queue: queue.id,
            queue_title: &queue.title,
            name: &label.name,
            kind: label.kind,
            begin: self.capture.wall_clock(interval.start),
            end: self.capture.wall_clock(interval.end),
            is_invalid: work.is_invalid,
            graph: work.graph.into(),
            node: work.node,
            ..DeviceWork::default()
        };
        let event = Event::Work {
            work,
            device: &queue.device,
            fields: Fields::new(&label.fields),
        };
        self.emit(interval, interval.start, &event);
    }

    /// Emits all that is due up to this time.
    fn catch_up(&mut self, until: i64) {
        while self.due.peek().is_some_and(|(time, _)| time.0 <= until) {
            match self.due.pop() {
                Some((time, Due::Launch(index))) => self.launch(index, time.0),
                Some((time, Due::End(index))) => self.end(index, time.0),
                Some((time, Due::Gap)) => self.begin_gap(time.0),
                None => {}
            }
        }
    }

    fn begin_gap(&mut self, time: i64) {
        let mut threads = Vec::from_iter(self.capture.threads.values());
        threads.sort_by_key(|thread| thread.id);
        for thread in threads {
            let time = self.capture.wall_clock(time);
            self.to.event(thread, time, &Event::Gap);
        }
    }

    fn end(&mut self, index: usize, time: i64) {
        let interval = &self.list[index];
        let end = match interval.end {
            NEVER => self.capture.open_ranges_end,
            _ => End::Whole,
        };
        let event = match interval.kind {
            Kind::Start(texts) => Event::Range(Range {
                annotation: self.capture.intervals.annotation(texts),
                began: self.capture.wall_clock(interval.start),
                end,
            }),
            _ => Event::Pop {
                beneath: self.close(index),
                end,
                fields: Fields::default(),
            },
        };
        self.emit(interval, time, &event);
    }

    /// Takes a push off its stack, and returns how many later ones stay open.
    fn close(&mut self, index: usize) -> usize {
        let stack = self.stack(&self.list[index]);
        let position = stack.iter().rposition(|open| open.index == index);
        let later = stack.split_off(position.expect("its begin has opened it") + 1);
        stack.pop();
        for open in &later {
            self.open(open.index);
        }
        later.len()
    }
}
