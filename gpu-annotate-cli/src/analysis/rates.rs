//! `--rate`: the sum of a field, and the times of the calls that had it.

use super::walker::Ranges;
use super::{add, pop};
use crate::analysis::query::Query;
use crate::analysis::rows::RowFinder;
use crate::analysis::sources::Sources;
use crate::filters::LateFields;
use crate::model::ProcessInfo;
use crate::model::{Consumer, Event, Launch, PerThread, Source, Thread};
use foldhash::HashMap;
use gpu_annotate_trace::{
    DeviceFigures, Figures, KernelRow, Key, Row, RowId, RowKind, ThreadFigures, Value,
    write_argument,
};
use std::sync::Arc;

/// One field in one row.
#[derive(Clone, Copy, Default)]
pub struct Amount {
    pub sum: f64,
    /// How many calls had it.
    pub calls: u64,
    /// Their total. A kernel's is the device's.
    pub time: u64,
    /// That of the work that they launched.
    pub device_time: u64,
}

impl Amount {
    fn add(&mut self, sum: f64, calls: u64, time: u64) {
        self.sum += sum;
        self.calls += calls;
        add(&mut self.time, time);
    }

    pub fn per_second_of(self, time: u64) -> Option<f64> {
        (time > 0).then(|| self.sum * 1e9 / time as f64)
    }
}

/// One field in all rows.
pub struct Rate {
    pub field: String,
    /// Device work has no kind.
    amounts: HashMap<(Key<'static>, Option<RowKind>), Amount>,
}

impl Rate {
    pub fn new(
        sources: &Sources,
        query: &Query,
        rows: &[Row],
        processes: Vec<Amounts<'_>>,
    ) -> Self {
        let field = processes.first().map_or("", |first| first.field);
        let mut amounts = HashMap::<_, Amount>::default();
        for process in processes {
            for ((row, kind), own) in process.of_rows {
                let amount = amounts.entry((process.ranges.rows.key(row), Some(kind)));
                amount.or_default().add(own.sum, own.calls, own.time);
            }
            for (name, own) in process.of_work {
                let key = Key {
                    name: name.into(),
                    group: process.group_of_work.clone().into(),
                    ..Key::default()
                };
                let amount = amounts.entry((key, None)).or_default();
                amount.add(own.sum, own.calls, own.time);
                amount.device_time = amount.time;
            }
        }

        let mut with_field = None;
        for row in rows.iter().filter(|row| row.device_time > 0) {
            let Some(amount) = amounts.get_mut(&(row.key.clone(), Some(row.kind))) else {
                continue;
            };
            if amount.calls == row.calls {
                amount.device_time = row.device_time;
                continue;
            }
            let with_field = with_field.get_or_insert_with(|| {
                let mut all = Figures::new(query.options());
                for own in sources.map(|process| device_times(process, query, field)) {
                    all.merge(&own);
                }
                HashMap::from_iter(
                    all.report()
                        .rows
                        .into_iter()
                        .map(|row| ((row.key, row.calls), row.device_time)),
                )
            });
            // If some got the field only later, their device time is not known.
            let known = with_field.get(&(row.key.clone(), amount.calls));
            amount.device_time = known.copied().unwrap_or(0);
        }
        let field = field.into();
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

/// Where only some of a row's calls have the field, only their device time counts. That takes
/// another pass, which leaves out all ranges without it.
fn device_times(process: &dyn Source, query: &Query, field: &str) -> Figures {
    let mut device = DeviceFigures::new(query.options());
    let mut threads = PerThread::default();
    let new_thread = || {
        let rows = RowFinder::new(query, process.info());
        (ThreadFigures::new(query.options()), rows, Vec::new())
    };
    let mut all = Figures::new(query.options());
    // Here it matters only that a range gets the field, not its value.
    let late = LateFields::find(process, |fields, set| {
        if fields.number(field).is_some() {
            write_argument(set, field, Value::U64(0));
        }
    });
    late.replay(
        process,
        &mut |thread: &Arc<Thread>, time, event: &Event<'_>| {
            let (figures, rows, have_field) = threads.get(thread, new_thread);
            match *event {
                Event::Push(of) => {
                    let has_field = of.fields.number(field).is_some();
                    have_field.push(has_field);
                    if has_field {
                        let row = rows.row(thread, &of, figures);
                        figures.push(time, row);
                    }
                }
                Event::Pop { beneath, end, .. } => {
                    let above = have_field
                        .iter()
                        .rev()
                        .take(beneath)
                        .filter(|has| **has)
                        .count();
                    if pop(have_field, beneath) == Some(true) {
                        figures.end_push(time, above, end);
                    }
                }
                Event::Launch(Launch { id, expects, .. }) => {
                    figures.submit(id, expects);
                    figures.flush_to_device(&mut device);
                }
                Event::Work { work, .. } => device.work(work),
                _ => {}
            }
        },
    );
    threads
        .drain()
        .for_each(|(figures, ..)| all.merge(figures.figures()));
    all.merge(&device.figures());
    all
}

/// One field in one process.
pub struct Amounts<'a> {
    field: &'a str,
    /// Each keeps the value that it began with.
    ranges: Ranges<'a, Option<f64>>,
    of_rows: HashMap<(RowId, RowKind), Amount>,
    of_work: HashMap<String, Amount>,
    group_of_work: String,
}

impl<'a> Amounts<'a> {
    pub fn new(query: &'a Query, process: &ProcessInfo, field: &'a str) -> Self {
        Self {
            field,
            ranges: Ranges::new(query, process, ""),
            of_rows: HashMap::default(),
            of_work: HashMap::default(),
            group_of_work: super::group_of_work(query, process),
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
                .add(value, 1, time)
        };
        if let Some(range) = self
            .ranges
            .event(thread, time, event, |of, _, _| of.fields.number(field))
        {
            match range.late_fields.number(field).or(range.kept) {
                Some(value) => add(range.row, range.span.kind, value, range.added),
                None => self.ranges.leave_out(thread, &range),
            }
        } else if let Event::Mark(of) = event {
            if let Some(value) = of.fields.number(field) {
                add(self.ranges.rows.of(thread, of), RowKind::Mark, value, 0);
            }
        } else if let Event::Work { work, fields, .. } = event {
            if let Some((value, time)) = fields.number(field).zip(work.duration()) {
                self.of_work
                    .entry(work.name.into())
                    .or_default()
                    .add(value, 1, time);
            }
        }
    }
}
