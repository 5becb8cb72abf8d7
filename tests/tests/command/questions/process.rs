//! What a process did, as plain lists, and the trace of that.

use fastrand::Rng;
use gpu_annotate_trace::format::Coverage;
use gpu_annotate_trace::{
    self as trace, Definition, Details, DeviceWork, EndFields, Expects, ThreadWriter, Value,
};
use std::collections::{BTreeMap, BTreeSet};

pub const EPOCH: u64 = 1_700_000_000_000_000_000;
pub const MS: u64 = 1_000_000;
pub const NAMES: [&str; 4] = ["a", "b", "c", "d"];

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Kind {
    #[default]
    Push,
    Start,
    Mark,
}

#[derive(Clone, Default)]
pub struct Range {
    pub name: &'static str,
    pub kind: Kind,
    pub thread: u32,
    pub began: u64,
    pub ended: u64,
    pub flow: Option<u64>,
    pub fields: Vec<(&'static str, u64)>,
    pub late_fields: Vec<(&'static str, u64)>,
}

impl Range {
    /// Whether it is a push/pop range that the other is in, or the other itself.
    pub fn holds(&self, other: &Self) -> bool {
        self.is_open(other.thread, other.began) && other.ended <= self.ended
    }

    pub fn is_open(&self, thread: u32, time: u64) -> bool {
        self.kind == Kind::Push && self.thread == thread && (self.began..self.ended).contains(&time)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Work {
    pub queue: u64,
    pub begin: u64,
    pub end: u64,
    /// A thread and a time.
    pub submitted: Option<(u32, u64)>,
    pub launched: Option<(u32, u64)>,
}

#[derive(Default)]
pub struct Process {
    pub rank: Option<u64>,
    pub ranges: Vec<Range>,
    pub work: Vec<Work>,
    /// From when to when the first thread was paused. With `u64::MAX`, it ended in the pause.
    pub pause: Option<(u64, u64)>,
    /// Up to when a ring has dropped the first thread's events.
    pub dropped_until: Option<u64>,
}

enum Step<'a> {
    End(&'a Range),
    Begin(&'a Range),
    Submit,
    Launched,
    Cover(Coverage),
}

impl Process {
    pub fn add(
        &mut self,
        kind: Kind,
        name: &'static str,
        thread: u32,
        began: u64,
        ended: u64,
    ) -> &mut Range {
        self.ranges.push(Range {
            name,
            kind,
            thread,
            began,
            ended,
            ..Range::default()
        });
        self.ranges.last_mut().unwrap()
    }

    /// Adds push/pop ranges, some recursive, at even times after `time`. Gives a time after them.
    pub fn add_trees(&mut self, random: &mut Rng, thread: u32, mut time: u64, depth: u32) -> u64 {
        for _ in 0..random.u32(0..=depth) {
            let began = time + 2 * random.u64(1..10);
            time = self.add_trees(random, thread, began, depth - 1);
            self.add(Kind::Push, NAMES[random.usize(..4)], thread, began, time);
        }
        time + 2 * random.u64(1..10)
    }

    pub fn trace(&self, pid: u32) -> Vec<u8> {
        let process = trace::ProcessHeader {
            pid,
            title: "app",
            rank: self.rank,
            id_offset: 0,
            seed: pid.into(),
            began: EPOCH,
        };
        let wanted = trace::Wanted {
            packets: true,
            tree: false,
        };
        let recording = trace::Recording::new(&process, wanted);
        let mut shared = trace::Shared::new(&recording);
        let mut file = trace::run_marker(1);
        recording.header(&mut file);

        let mut threads = BTreeMap::<u32, Vec<_>>::from([(1, Vec::new())]);
        let mut add =
            |(thread, time), id, step| threads.entry(thread).or_default().push((time, id, step));
        for (range, id) in self.ranges.iter().zip(1..) {
            add((range.thread, range.began), id, Step::Begin(range));
            add((range.thread, range.ended), id, Step::End(range));
        }
        for (work, id) in self.work.iter().zip(1..) {
            work.submitted.inspect(|at| add(*at, id, Step::Submit));
            work.launched.inspect(|at| add(*at, id, Step::Launched));
        }
        if let Some((from, to)) = self.pause {
            add((1, from), 0, Step::Cover(Coverage::Paused));
            if to != u64::MAX {
                add((1, to), 0, Step::Cover(Coverage::Recorded));
            }
        }
        if let Some(until) = self.dropped_until {
            add((1, 0), 0, Step::Cover(Coverage::Gap));
            add((1, until), 0, Step::Cover(Coverage::Recorded));
        }
        let mut last = 0;
        for (tid, mut steps) in threads {
            let mut writer = ThreadWriter::new(
                &recording,
                trace::Thread {
                    tid,
                    serial: tid.into(),
                },
            );
            let mut labels = BTreeMap::new();
            steps.sort_by_key(|(time, _, step)| (*time, !matches!(step, Step::End(_))));
            for (time, id, step) in steps {
                last = last.max(time);
                write(&mut writer, &mut labels, EPOCH + time, id, step);
            }
            for (work, id) in self.work.iter().zip(1..).filter(|_| tid == 1) {
                writer.device_work(&DeviceWork {
                    id: if work.submitted.is_some() { id } else { 0 },
                    queue: work.queue + 1,
                    queue_title: &format!("gpu {}", work.queue),
                    name: "kernel",
                    begin: EPOCH + work.begin,
                    end: EPOCH + work.end,
                    ..DeviceWork::default()
                });
            }
            file.extend(writer.finish(&mut shared));
        }
        recording.closing(EPOCH + last, &mut file);
        file
    }
}

fn write(
    writer: &mut ThreadWriter,
    labels: &mut BTreeMap<&str, trace::LabelId>,
    time: u64,
    id: u64,
    step: Step<'_>,
) {
    let value = |(key, value): &(&'static str, u64)| (*key, Value::U64(*value));
    match step {
        Step::Submit => writer.submit(time, id, "kernel", Expects::One),
        Step::Cover(coverage) => writer.cover(time, coverage),
        Step::Launched => writer.launched(time, id),
        Step::Begin(range) => {
            let definition = Definition {
                name: range.name,
                ..Definition::default()
            };
            let label = *labels
                .entry(range.name)
                .or_insert_with(|| writer.define(&definition));
            let details = Details {
                flow: range.flow,
                fields: &Vec::from_iter(range.fields.iter().map(value)),
                ..Details::default()
            };
            match range.kind {
                Kind::Push => writer.push(time, label, Some(&details)),
                Kind::Start => writer.start(time, id, label, Some(&details)),
                Kind::Mark => writer.mark(time, label, Some(&details)),
            }
        }
        Step::End(range) => {
            let late = EndFields::new(range.late_fields.iter().map(value));
            match range.kind {
                Kind::Push => writer.pop_with(time, &late),
                Kind::Start => writer.end_with(time, id, late),
                Kind::Mark => {}
            }
        }
    }
}

/// The time in which any of these ranges was open, added up over threads.
pub fn total<'a>(ranges: impl Iterator<Item = &'a Range>) -> u64 {
    let moments =
        ranges.flat_map(|range| (range.began..range.ended).map(|time| (range.thread, time)));
    BTreeSet::from_iter(moments).len() as u64
}
