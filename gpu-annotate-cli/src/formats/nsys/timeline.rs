//! One process's ranges, calls and work, and the events that they make.

use crate::model::ProcessInfo;
use crate::model::{
    Annotation, Consumer, Device, End, Event, Fields, Label, Launch, PerThread, Range, Source,
    Thread,
};
use foldhash::HashMap;
use gpu_annotate_trace::{ApiCall, DeviceWork, Expects, WorkKind};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The end of a range that has none.
pub const NEVER: i64 = i64::MAX;

#[derive(Default)]
pub struct Timeline {
    pub items: Vec<Item>,
    /// The annotations' names and fields.
    pub texts: Vec<u8>,
    pub works: Vec<WorkLabel>,
    pub streams: Vec<Stream>,
    /// The latest time of a row that is no item, at which the process still lived.
    pub seen_at: Option<i64>,
}

/// A row, in few bytes. Its times count from the session's start.
#[derive(Clone, Copy)]
pub struct Item {
    pub start: i64,
    pub end: i64,
    pub tid: u32,
    pub kind: Kind,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Push(Texts),
    Start(Texts),
    Mark(Texts),
    /// `launch` is 0 unless it led to work.
    Call {
        launch: u32,
        waits: bool,
    },
    /// `launch` is 0 unless that is in the file. The others are places in the timeline's lists.
    Work {
        launch: u32,
        label: u32,
        stream: u32,
    },
}

/// An annotation, whose name and then fields are in the timeline's `texts`.
#[derive(Clone, Copy)]
pub struct Texts {
    pub label: &'static Label,
    pub at: usize,
    /// 0 if the label's name is its own.
    pub name_length: u32,
    pub fields_length: u32,
}

/// What many pieces of work have in common.
pub struct WorkLabel {
    pub name: Arc<str>,
    pub kind: WorkKind,
    pub fields: Vec<u8>,
}

pub struct Stream {
    pub title: String,
    pub device: Device,
}

impl Timeline {
    /// Its first and its last time.
    pub fn extent(&self) -> (i64, i64) {
        let times = self.items.iter().flat_map(|item| [item.start, item.end]);
        let times = times.filter(|time| *time != NEVER).chain(self.seen_at);
        times.fold((i64::MAX, i64::MIN), |(first, last), time| {
            (first.min(time), last.max(time))
        })
    }

    /// `origin` is the session's start on the wall clock. All processes of one `machine` have the
    /// same devices.
    pub fn into_source(
        mut self,
        path: &Path,
        mut facts: ProcessInfo,
        threads: HashMap<u32, Arc<Thread>>,
        origin: i64,
        machine: u64,
    ) -> Box<dyn Source> {
        let (first, last) = self.extent();
        [facts.began_ns, facts.ended_ns] =
            [first, last].map(|time| time.saturating_add(origin) as u64);
        for stream in &mut self.streams {
            stream.device.scope = machine;
        }
        // What is around another comes before it. Of equals, that is the earlier row.
        self.items.sort_unstable_by_key(|item| {
            let row = match item.kind {
                Kind::Push(texts) => texts.at,
                _ => usize::MAX,
            };
            (item.start, Reverse(item.end), row)
        });
        Box::new(Process {
            path: path.into(),
            facts,
            threads,
            origin,
            last,
            timeline: self,
        })
    }

    fn annotation(&self, texts: Texts) -> Annotation<'_> {
        let (name, rest) = self.texts[texts.at..].split_at(texts.name_length as usize);
        Annotation {
            label: texts.label,
            name: (!name.is_empty()).then_some(name),
            fields: Fields::new(&rest[..texts.fields_length as usize]),
        }
    }
}

struct Process {
    path: PathBuf,
    facts: ProcessInfo,
    threads: HashMap<u32, Arc<Thread>>,
    origin: i64,
    /// Ranges that never ended end here.
    last: i64,
    timeline: Timeline,
}

impl Source for Process {
    fn path(&self) -> &Path {
        &self.path
    }

    fn info(&self) -> &ProcessInfo {
        &self.facts
    }

    fn replay(&self, to: &mut dyn Consumer) -> ProcessInfo {
        let mut replay = Replay {
            process: self,
            items: &self.timeline.items,
            threads: PerThread::default(),
            due: BinaryHeap::new(),
            no_thread: Arc::default(),
            to,
        };
        for (index, item) in self.timeline.items.iter().enumerate() {
            // A range's ends are part of it, so a call or a mark that takes no time there is inside.
            let is_instant = item.start == item.end && !matches!(item.kind, Kind::Push(_));
            replay.catch_up(item.start.saturating_sub(is_instant.into()));
            replay.begin(index);
        }
        replay.catch_up(NEVER);
        let mut threads: Vec<_> = self.threads.values().collect();
        threads.sort_by_key(|thread| thread.id);
        for thread in threads {
            to.event(thread, self.facts.ended_ns, &Event::ThreadEnd);
        }
        self.facts.clone()
    }
}

struct Replay<'a> {
    process: &'a Process,
    items: &'a [Item],
    threads: PerThread<Stack>,
    /// The items that have a later event, by its time. Of equal times, the innermost comes first.
    due: BinaryHeap<(Reverse<i64>, Due)>,
    no_thread: Arc<Thread>,
    to: &'a mut dyn Consumer,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Due {
    Launch(usize),
    End(usize),
}

#[derive(Default)]
struct Stack {
    /// The open pushes, as places among the items.
    open: Vec<usize>,
    waits_until: Option<i64>,
}

impl Replay<'_> {
    fn tell(&mut self, item: &Item, time: i64, event: &Event<'_>) {
        let thread = self
            .process
            .threads
            .get(&item.tid)
            .unwrap_or(&self.no_thread);
        self.to.event(thread, self.wall_clock(time), event);
    }

    fn wall_clock(&self, time: i64) -> u64 {
        time.min(self.process.last)
            .saturating_add(self.process.origin) as u64
    }

    fn stack(&mut self, item: &Item) -> &mut Stack {
        self.threads.by_id(item.tid.into(), Stack::default)
    }

    fn begin(&mut self, index: usize) {
        let (items, timeline) = (self.items, &self.process.timeline);
        let item = &items[index];
        match item.kind {
            Kind::Push(texts) => {
                self.stack(item).open.push(index);
                self.due.push((Reverse(item.end), Due::End(index)));
                self.tell(item, item.start, &Event::Push(timeline.annotation(texts)));
            }
            Kind::Start(_) => self.due.push((Reverse(item.end), Due::End(index))),
            Kind::Mark(texts) => {
                self.tell(item, item.start, &Event::Mark(timeline.annotation(texts)))
            }
            Kind::Call { launch, waits } => {
                if launch != 0 {
                    // A range that ends during the call does not pay for its work.
                    let ends = self.stack(item).open.iter().map(|open| items[*open].end);
                    match ends.filter(|end| *end < item.end).max() {
                        Some(end) => self.due.push((Reverse(end), Due::Launch(index))),
                        None => self.launch(item, item.start),
                    }
                }
                // The runtime's call may have one of the driver's inside it.
                if waits && self.stack(item).waits_until <= Some(item.start) {
                    self.stack(item).waits_until = Some(item.end);
                    let call = ApiCall {
                        begin: self.wall_clock(item.start),
                        end: self.wall_clock(item.end),
                        is_synchronizing: true,
                        ..ApiCall::default()
                    };
                    self.tell(item, item.start, &Event::Call(call));
                }
            }
            Kind::Work {
                launch,
                label,
                stream,
            } => {
                let (label, queue) = (
                    &timeline.works[label as usize],
                    &timeline.streams[stream as usize],
                );
                let work = &DeviceWork {
                    id: launch.into(),
                    queue: stream.into(),
                    queue_title: &queue.title,
                    name: &label.name,
                    kind: label.kind,
                    begin: self.wall_clock(item.start),
                    end: self.wall_clock(item.end),
                    ..DeviceWork::default()
                };
                let (device, fields) = (&queue.device, Fields::new(&label.fields));
                self.tell(
                    item,
                    item.start,
                    &Event::Work {
                        work,
                        device,
                        fields,
                    },
                );
            }
        }
    }

    fn launch(&mut self, item: &Item, time: i64) {
        if let Kind::Call { launch, .. } = item.kind {
            let event = Event::Launch(Launch {
                id: launch.into(),
                expects: Expects::Any,
                returned: self.wall_clock(item.end),
                name: "",
            });
            self.tell(item, time, &event);
        }
    }

    /// Tells all that is due up to this time.
    fn catch_up(&mut self, until: i64) {
        while self.due.peek().is_some_and(|(time, _)| time.0 <= until) {
            match self.due.pop() {
                Some((time, Due::Launch(index))) => self.launch(&self.items[index], time.0),
                Some((_, Due::End(index))) => self.end(index),
                None => {}
            }
        }
    }

    fn end(&mut self, index: usize) {
        let item = &self.items[index];
        let end = if item.end == NEVER {
            End::Unfinished
        } else {
            End::Whole
        };
        let event = if let Kind::Start(texts) = item.kind {
            Event::Range(Range {
                annotation: self.process.timeline.annotation(texts),
                began: self.wall_clock(item.start),
                end,
            })
        } else {
            let open = &mut self.stack(item).open;
            let beneath = open.iter().rev().take_while(|open| **open != index).count();
            open.remove(open.len() - 1 - beneath);
            let fields = Fields::default();
            Event::Pop {
                beneath,
                end,
                fields,
            }
        };
        self.tell(item, item.end, &event);
    }
}
