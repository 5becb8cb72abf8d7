//! Seeded random programs, through the writer and through the model.

use crate::model::{Code, Model, Stack, Sums};
use fastrand::Rng;
use gpu_annotate_trace::format::Coverage;
use gpu_annotate_trace::{
    Definition, Details, DeviceWork, End, Expects, Key, LabelId, ProcessHeader, Recording, Report,
    Row, RowKind, Shared, Stream, Thread, ThreadWriter, Wanted,
};
use std::collections::BTreeMap;

const CODES: [Code; 6] = [
    ("a", ""),
    ("b", ""),
    ("c", ""),
    ("B::f", "enc::B::f"),
    ("B::f", "dec::B::f"),
    ("B::f", ""),
];

struct Worker {
    writer: ThreadWriter,
    labels: Vec<LabelId>,
    unnamed: LabelId,
    stack: Stack,
}

impl Worker {
    fn new(recording: &Recording, serial: u64) -> Self {
        let mut writer = ThreadWriter::new(recording, Thread { tid: 7, serial });
        let define = |(name, origin): Code| {
            writer.define(&Definition {
                name,
                origin,
                ..Definition::default()
            })
        };
        Self {
            labels: CODES.map(define).into(),
            unnamed: writer.define(&Definition {
                is_unnamed: true,
                ..Definition::default()
            }),
            writer,
            stack: Stack::new(),
        }
    }

    /// Some code, and one of the ways to name it.
    fn choose(&self, random: &mut Rng) -> (Code, LabelId, Option<Details<'static>>) {
        let index = random.usize(..CODES.len());
        let (code, label) = (CODES[index], self.labels[index]);
        let details = |name, stream| Details {
            name: Some(name),
            stream,
            ..Details::default()
        };
        let stream = Stream { id: 1, title: "s" };
        match random.u8(..4) {
            0 if code.1.is_empty() => (code, self.unnamed, Some(details(code.0, None))),
            1 => (code, label, Some(details("formatted", Some(stream)))),
            _ => (code, label, None),
        }
    }
}

struct Program {
    random: Rng,
    shared: Shared,
    workers: Vec<Worker>,
    model: Model,
    time: u64,
    is_paused: bool,
    last_id: u64,
    started: Vec<(u64, Code, u64)>,
    /// Each submission's id, and the ranges that were open there.
    submitted: Vec<(u64, Stack)>,
    /// Each piece of work that was reported, and the same.
    finished: Vec<(DeviceWork<'static>, Stack)>,
}

const QUEUES: u64 = 3;
/// All device work runs before this time, so that much of it nests or overlaps.
const DEVICE_END: u64 = 300;

impl Program {
    fn pass_time(&mut self) {
        for _ in 0..self.random.u8(1..4) {
            self.time += 1;
            for worker in &self.workers {
                self.model.tick(&worker.stack, self.is_paused);
            }
        }
    }

    fn step(&mut self) {
        let index = self.random.usize(..self.workers.len());
        match self.random.u8(..40) {
            0 => self.toggle_pause(),
            1..4 => self.workers[index].writer.flush_to_shared(&mut self.shared),
            4..7 => self.end_range(index),
            7..10 => self.finish_work(index),
            10..20 => {
                let worker = &mut self.workers[index];
                worker.writer.pop(self.time);
                self.model.pop(&mut worker.stack, self.time, End::Whole);
            }
            _ if self.is_paused => {}
            _ => self.begin_something(index),
        }
    }

    fn toggle_pause(&mut self) {
        self.is_paused = !self.is_paused;
        for worker in &mut self.workers {
            if self.is_paused {
                worker.writer.cover(self.time, Coverage::Paused);
            } else {
                worker.writer.cover(self.time, Coverage::Recorded);
            }
        }
    }

    fn begin_something(&mut self, index: usize) {
        self.last_id += 1;
        let (worker, time, id) = (&mut self.workers[index], self.time, self.last_id);
        let (code, label, details) = worker.choose(&mut self.random);
        match self.random.u8(..10) {
            0 => {
                worker.writer.mark(time, label, details.as_ref());
                *self.model.marks.entry(code).or_default() += 1;
            }
            1 | 2 => {
                worker.writer.start(time, id, label, details.as_ref());
                self.started.push((id, code, time));
            }
            3 | 4 => {
                let expects = [Expects::One, Expects::Any][self.random.usize(..2)];
                worker.writer.submit(time, id, "launch", expects);
                self.submitted.push((id, worker.stack.clone()));
            }
            _ => {
                worker.writer.push(time, label, details.as_ref());
                worker.stack.push((code, time));
            }
        }
    }

    fn end_range(&mut self, index: usize) {
        if let Some((id, code, began)) = take_any(&mut self.started, &mut self.random) {
            self.workers[index].writer.end(self.time, id);
            let durations = self.model.overlapping.entry(code).or_default();
            durations.push((self.time - began, End::Whole));
        }
    }

    fn finish_work(&mut self, index: usize) {
        if let Some((id, stack)) = take_any(&mut self.submitted, &mut self.random) {
            let begin = self.random.u64(1..DEVICE_END - 60);
            let work = DeviceWork {
                id,
                queue: self.random.u64(..QUEUES),
                begin,
                end: begin + self.random.u64(..60),
                ..DeviceWork::default()
            };
            self.workers[index].writer.device_work(&work);
            self.finished.push((work, stack));
        }
    }

    fn run_queues(&mut self) {
        for queue in 0..QUEUES {
            for time in 0..DEVICE_END {
                let running = self.finished.iter().filter(|(work, _)| {
                    work.queue == queue && (work.begin..work.end).contains(&time)
                });
                let stacks: Vec<_> = running.map(|(_, stack)| stack).collect();
                self.model.tick_on_queue(&stacks);
            }
        }
    }

    fn finish(mut self) -> (Report, Model) {
        self.pass_time();
        while !self.submitted.is_empty() {
            self.finish_work(0);
        }
        self.run_queues();
        let mut live = Vec::new();
        for mut worker in self.workers {
            worker.writer.close_pushes(self.time);
            while !worker.stack.is_empty() {
                self.model
                    .pop(&mut worker.stack, self.time, End::Unfinished);
            }
            if self.random.bool() {
                worker.writer.finish(&mut self.shared);
            } else {
                worker.writer.flush_to_shared(&mut self.shared);
                live.push(worker.writer);
            }
        }
        self.shared.close_ranges(self.time, &mut Vec::new());
        for (_, code, began) in self.started {
            let durations = self.model.overlapping.entry(code).or_default();
            durations.push((self.time - began, End::Unfinished));
        }
        let mut figures = self.shared.figures();
        for writer in live {
            figures.merge(writer.figures());
        }
        (figures.report(), self.model)
    }
}

fn take_any<T>(items: &mut Vec<T>, random: &mut Rng) -> Option<T> {
    let index = random.choice(0..items.len())?;
    Some(items.swap_remove(index))
}

fn run(seed: u64, wanted: Wanted) -> (Report, Model) {
    let recording = Recording::new(&ProcessHeader::default(), wanted);
    let mut program = Program {
        random: Rng::with_seed(seed),
        shared: Shared::new(&recording),
        workers: (0..=seed % 3).map(|n| Worker::new(&recording, n)).collect(),
        model: Model::default(),
        time: 1_700_000_000_000_000_000,
        is_paused: false,
        last_id: 0,
        started: Vec::new(),
        submitted: Vec::new(),
        finished: Vec::new(),
    };
    for _ in 0..400 {
        program.pass_time();
        program.step();
    }
    program.finish()
}

fn code_of(key: &Key<'_>) -> Code {
    let is_it = |(name, origin): &Code| key.name == *name && key.origin == *origin;
    CODES.into_iter().find(is_it).unwrap()
}

fn by_code<T>(rows: &[Row], kind: RowKind, figure: impl Fn(&Row) -> T) -> BTreeMap<Code, T> {
    let rows = rows.iter().filter(|row| row.kind == kind);
    rows.map(|row| (code_of(&row.key), figure(row))).collect()
}

fn sums_of(row: &Row) -> Sums {
    Sums {
        calls: row.calls,
        total: row.total,
        self_time: row.self_time,
        device_time: row.device_time,
    }
}

fn total(calls: &[(u64, End)]) -> u64 {
    calls.iter().map(|(duration, _)| duration).sum()
}

/// A range that was cut is in the calls and the total, and in no figure of one call.
fn assert_spreads(report: &Report, kind: RowKind, model: BTreeMap<Code, Vec<(u64, End)>>) {
    let rows = by_code(&report.rows, kind, Row::clone);
    assert!(rows.keys().eq(model.keys()));
    for (row, calls) in rows.values().zip(model.into_values()) {
        let whole = calls.iter().filter(|(_, end)| *end == End::Whole);
        let mut durations: Vec<_> = whole.map(|(duration, _)| *duration).collect();
        durations.sort_unstable();
        if durations.is_empty() {
            durations.push(0);
        }
        let (count, sum) = (durations.len(), durations.iter().sum::<u64>());
        assert_eq!(
            (row.calls, row.mean, row.min, row.max),
            (
                calls.len() as u64,
                sum / count as u64,
                durations[0],
                durations[count - 1]
            )
        );
        let median = durations[(count - 1) / 2];
        assert!(row.median.abs_diff(median) <= median / 50);
        if kind == RowKind::Overlapping {
            assert_eq!(
                (row.total, row.self_time, row.share),
                (total(&calls), 0, 0.0)
            );
        }
    }
}

fn paths(report: &Report) -> BTreeMap<Vec<Code>, Sums> {
    let (mut paths, mut path) = (BTreeMap::new(), Vec::new());
    for node in &report.tree {
        path.truncate(node.depth);
        path.push(code_of(&node.key));
        let sums = Sums {
            calls: node.calls,
            total: node.total,
            self_time: node.self_time,
            device_time: node.device_time,
        };
        assert_eq!(paths.insert(path.clone(), sums), None);
    }
    paths
}

#[test]
fn the_figures_are_the_models() {
    for seed in 0..60 {
        println!("seed {seed}");
        let (packets, tree) = (seed % 2 == 0, seed % 5 != 0);
        let (report, mut model) = run(seed, Wanted { packets, tree });
        assert_eq!(by_code(&report.rows, RowKind::Nested, sums_of), model.rows);
        let names = by_code(&report.names, RowKind::Nested, sums_of).into_iter();
        let names: BTreeMap<_, _> = names.map(|((name, _), sums)| (name, sums)).collect();
        for ((name, _), durations) in &model.overlapping {
            if let Some(sums) = model.names.get_mut(name) {
                sums.calls += durations.len() as u64;
                sums.total += total(durations);
            }
        }
        assert_eq!(names, model.names);
        let marks = by_code(&report.rows, RowKind::Mark, |row| row.calls);
        assert_eq!(marks, model.marks);
        assert_eq!(paths(&report), if tree { model.paths } else { [].into() });
        assert_spreads(&report, RowKind::Nested, model.durations);
        assert_spreads(&report, RowKind::Overlapping, model.overlapping);
        let busy = report.queues.iter().map(|queue| queue.busy);
        assert_eq!(busy.sum::<u64>(), model.busy);
        let caveats = report.caveats;
        assert_eq!(
            (
                caveats.paused,
                caveats.unattributed_time,
                caveats.never_finished
            ),
            (model.paused, model.unattributed_time, 0)
        );
    }
}
