//! How each row's times go along a process's run, and which rows it was called in.

use crate::analysis::query::Query;
use crate::analysis::rows::RowFinder;
use crate::model::ProcessInfo;
use crate::model::{Consumer, End, Event, Launch, PerThread, Thread};
use foldhash::{HashMap, HashSet};
use gpu_annotate_trace::{Key, RowId, RowKind, ThreadFigures};
use std::sync::Arc;

/// Device work has no kind here.
pub type RowName = (Key<'static>, Option<RowKind>);

const MOST_STRETCHES: usize = 16;
/// Work finds its launch if fewer than this many others come between.
const MOST_WAITING: usize = 1 << 16;
/// So many of the ranges around a launch are kept.
const DEEPEST: usize = 32;

/// Durations in their order, added up in stretches of equally many.
#[derive(Clone, Default)]
pub struct Stretches {
    /// Each one's count and sum.
    parts: Vec<(u64, u64)>,
    /// A stretch is full with 2 to the power of this.
    doublings: u32,
}

impl Stretches {
    #[inline]
    fn add(&mut self, count: u64, sum: u64) {
        let has_room = self.parts.len() < MOST_STRETCHES;
        match self.parts.last_mut() {
            Some(last) if last.0 >> self.doublings == 0 => {
                *last = (last.0 + count, last.1.saturating_add(sum));
            }
            _ if has_room => self.parts.push((count, sum)),
            _ => self.double_and_add(count, sum),
        }
    }

    #[cold]
    fn double_and_add(&mut self, count: u64, sum: u64) {
        self.doublings += 1;
        let parts = std::mem::take(&mut self.parts);
        self.append(&Self {
            parts,
            doublings: 0,
        });
        self.add(count, sum);
    }

    pub fn append(&mut self, later: &Self) {
        for (count, sum) in &later.parts {
            self.add(*count, *sum);
        }
    }

    /// A short stretch's is drawn towards the mean of all, so that each call weighs the same.
    pub fn means(&self) -> Vec<u64> {
        let count = self.parts.iter().map(|part| part.0 as f64).sum::<f64>();
        let mean = self.parts.iter().map(|part| part.1 as f64).sum::<f64>() / count;
        let usual = count / self.parts.len() as f64;
        let weighted = |part: &(u64, u64)| mean + (part.1 as f64 - mean * part.0 as f64) / usual;
        self.parts
            .iter()
            .map(|part| weighted(part).round() as u64)
            .collect()
    }
}

/// One row in one process.
#[derive(Clone, Default)]
pub struct Course {
    pub calls: Stretches,
    /// The pieces of work that were launched inside it.
    pub work: Stretches,
}

/// What is kept of one process.
#[derive(Default)]
pub struct Courses {
    pub rows: HashMap<RowName, Course>,
    /// Each row with each that was the innermost around it, or around its launch.
    pub callers: Vec<(RowName, Option<RowName>)>,
}

type Row = (RowId, Option<RowKind>);

pub struct CourseFinder<'a> {
    finder: RowFinder<'a>,
    /// Only its keys are used.
    keys: ThreadFigures,
    /// The open ranges, and when they began.
    stacks: PerThread<Vec<(RowId, u64)>>,
    rows: HashMap<Row, Course>,
    callers: HashSet<(Row, Option<RowId>)>,
    /// The ranges around the latest launches and those before, innermost first.
    launches: [HashMap<u64, Vec<RowId>>; 2],
    /// Each piece's launch, row and duration.
    work: Vec<(u64, RowId, u64)>,
}

impl<'a> CourseFinder<'a> {
    pub fn new(query: &'a Query, process: &ProcessInfo) -> Self {
        Self {
            finder: RowFinder::new(query, process),
            keys: ThreadFigures::new(query.options()),
            stacks: PerThread::default(),
            rows: HashMap::default(),
            callers: HashSet::default(),
            launches: Default::default(),
            work: Vec::new(),
        }
    }

    fn call(&mut self, row: Row, caller: Option<RowId>, duration: u64, end: End) {
        self.callers.insert((row, caller));
        if end == End::Whole {
            self.rows.entry(row).or_default().calls.add(1, duration);
        }
    }

    fn charge_work(&mut self) {
        for (id, kernel, duration) in std::mem::take(&mut self.work) {
            let around = self.launches.iter().find_map(|launches| launches.get(&id));
            for range in around.into_iter().flatten() {
                let course = self.rows.entry((*range, Some(RowKind::Nested)));
                course.or_default().work.add(1, duration);
            }
            let caller = around.and_then(|ranges| ranges.first().copied());
            self.call((kernel, None), caller, duration, End::Whole);
        }
        self.launches[1] = std::mem::take(&mut self.launches[0]);
    }

    pub fn finish(mut self) -> Courses {
        self.charge_work();
        let name = |(row, kind): Row| (self.keys.key(row), kind);
        let range = |row| name((row, Some(RowKind::Nested)));
        Courses {
            rows: (self
                .rows
                .into_iter()
                .map(|(row, course)| (name(row), course)))
            .collect(),
            callers: (self
                .callers
                .into_iter()
                .map(|(row, by)| (name(row), by.map(range))))
            .collect(),
        }
    }
}

impl Consumer for CourseFinder<'_> {
    fn event(&mut self, thread: &Arc<Thread>, time: u64, event: &Event<'_>) {
        let stack = self.stacks.get(thread, Vec::new);
        match *event {
            Event::Push(of) => stack.push((self.finder.row(thread, &of, &mut self.keys), time)),
            Event::Pop { beneath, end, .. } => {
                let index = stack.len() - 1 - beneath;
                let ((row, began), caller) = (stack.remove(index), stack[..index].last());
                let caller = caller.map(|(row, _)| *row);
                self.call(
                    (row, Some(RowKind::Nested)),
                    caller,
                    time.saturating_sub(began),
                    end,
                );
            }
            Event::Range(range) => {
                let row = self.finder.row(thread, &range.annotation, &mut self.keys);
                let duration = time.saturating_sub(range.began);
                self.call((row, Some(RowKind::Overlapping)), None, duration, range.end);
            }
            Event::Launch(Launch { id, .. }) => {
                let around = stack.iter().rev().take(DEEPEST).map(|(row, _)| *row);
                self.launches[0].insert(id, around.collect());
            }
            Event::Work { work, .. } => {
                let key = Key {
                    name: work.name.into(),
                    ..Key::default()
                };
                let row = self.keys.run_time_row(&key);
                self.work
                    .extend(work.duration().map(|duration| (work.id, row, duration)));
            }
            Event::ThreadEnd => drop(self.stacks.remove(thread)),
            _ => {}
        }
        if self.work.len().max(self.launches[0].len()) >= MOST_WAITING {
            self.charge_work();
        }
    }
}
