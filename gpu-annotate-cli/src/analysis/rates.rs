//! `--rate`: the sum of a field, and the times of the calls that had it.

use super::device::Joined;
use super::device::busy::Grouping;
use super::device::charges::device_times;
use super::groups::Groups;
use super::math::add;
use super::query::Query;
use super::walker::Walker;
use crate::model::{Consumer, End, Event, ProcessInfo, Thread};
use foldhash::{HashMap, HashSet};
use gpu_annotate_trace::{KernelRow, Key, Row, RowId, RowKind};
use std::sync::Arc;

/// One field in one row.
#[derive(Clone, Copy, Default)]
pub struct Amount {
    pub sum: f64,
    /// The total time of the calls that had the field. For a kernel it is the device's time.
    pub time: u64,
    /// The device time of the work that those calls launched.
    pub device_time: u64,
}

impl Amount {
    fn add(&mut self, sum: f64, time: u64) {
        self.sum += sum;
        add(&mut self.time, time);
    }

    /// The sum for each second of this time, unless the time is 0.
    pub fn per_second_of(self, time: u64) -> Option<f64> {
        (time > 0).then(|| self.sum * 1e9 / time as f64)
    }
}

/// One field in all rows.
pub struct Rate {
    pub field: String,
    /// Kernels have no row kind.
    amounts: HashMap<(Key<'static>, Option<RowKind>), Amount>,
}

impl Rate {
    /// Adds up the processes' amounts of the field that has this place in the query.
    pub fn new(place: usize, processes: Vec<Amounts<'_>>, joined: &[Joined]) -> Self {
        let field = processes.first().map_or("", |first| first.field).into();
        let mut amounts = HashMap::<_, Amount>::default();
        for process in processes {
            for ((row, kind), own) in process.of_rows {
                let amount = amounts.entry((process.walker.rows.key(row), Some(kind)));
                amount.or_default().add(own.sum, own.time);
            }
            for (key, own) in process.of_work {
                let amount = amounts.entry((key, None)).or_default();
                amount.add(own.sum, own.time);
                amount.device_time = amount.time;
            }
        }
        for joined in joined.iter().filter(|joined| !joined.work.is_empty()) {
            let calls = HashSet::from_iter(&joined.scopes_with_field[place]);
            let has_field = |scope| calls.contains(&joined.scopes.call(scope));
            let rows = Grouping::of_scopes(joined, |scope| {
                joined.scopes.row(scope).filter(|_| has_field(scope))
            });
            for (key, time) in joined
                .keys
                .iter()
                .zip(device_times(joined, &rows, |scope| scope))
            {
                // The polls of a `per_poll` function launch the work, and its calls have the amount.
                let rows =
                    [RowKind::Nested, RowKind::Overlapping].map(|kind| (key.clone(), Some(kind)));
                let row = rows.iter().find(|row| amounts.contains_key(row));
                if let Some(amount) = row.and_then(|row| amounts.get_mut(row)) {
                    add(&mut amount.device_time, time.total);
                }
            }
        }
        Self { field, amounts }
    }

    pub fn of_row(&self, row: &Row) -> Option<Amount> {
        self.amounts
            .get(&(row.key.clone(), Some(row.kind)))
            .copied()
    }

    pub fn of_kernel(&self, kernel: &KernelRow) -> Option<Amount> {
        self.amounts.get(&(kernel.key().to_static(), None)).copied()
    }

    pub fn is_empty(&self) -> bool {
        self.amounts.is_empty()
    }
}

/// Collects one field in one process.
pub struct Amounts<'a> {
    field: &'a str,
    /// Each range but a poll keeps the value that it began with, if any.
    walker: Walker<'a, Option<Option<f64>>>,
    of_rows: HashMap<(RowId, RowKind), Amount>,
    of_work: HashMap<Key<'static>, Amount>,
    groups_of_work: Groups,
}

impl<'a> Amounts<'a> {
    pub fn new(query: &'a Query, process: &ProcessInfo, field: &'a str) -> Self {
        Self {
            field,
            walker: Walker::new(query, process, ""),
            of_rows: HashMap::default(),
            of_work: HashMap::default(),
            groups_of_work: Groups::of_work(&query.by, process.short_title()),
        }
    }
}

impl Consumer for Amounts<'_> {
    fn event(&mut self, thread: &Arc<Thread>, time: u64, event: &Event<'_>) {
        let field = self.field;
        let mut add = |row, kind, value, time| {
            self.of_rows
                .entry((row, kind))
                .or_default()
                .add(value, time)
        };
        // Each poll of a `per_poll` function repeats the fields of its call, which count once.
        let is_poll = matches!(event, Event::Push(annotation) if annotation.label.is_polled);
        let ended = self.walker.event(thread, time, event, |begun| {
            (!is_poll).then(|| begun.annotation.fields.number(field))
        });
        if let Some(range) = ended {
            // A range that was not recorded whole has all of its amount in a part of its time.
            match range
                .kept
                .and_then(|early| range.late_fields.number(field).or(early))
            {
                Some(value) if range.end == End::Whole => {
                    add(range.row, range.span.kind, value, range.added)
                }
                _ => self.walker.leave_out(thread, &range),
            }
        } else if let Event::Mark(mark) = event {
            if let Some(value) = mark.fields.number(field) {
                add(self.walker.rows.of(thread, mark), RowKind::Mark, value, 0);
            }
        } else if let Event::Work { work, fields, .. } = event {
            if let Some((value, time)) = fields.number(field).zip(work.duration()) {
                let key = Key {
                    name: work.name.to_owned().into(),
                    group: self
                        .groups_of_work
                        .of(thread, None, *fields)
                        .to_owned()
                        .into(),
                    ..Key::default()
                };
                self.of_work.entry(key).or_default().add(value, time);
            }
        }
    }
}
