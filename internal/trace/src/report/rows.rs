//! Builds a [`Report`] from the accumulated figures.

use super::cuda;
use super::data::{CounterRow, KernelRow, QueueRow, Report, Row, RowKind};
use super::nodes::nodes;
use super::order::in_order;
use super::titles::Titles;
use crate::figures::{Durations, Figures, Key, Tally};
use std::cmp::Reverse;
use std::collections::BTreeMap;

impl Figures {
    /// Builds the report. The result does not depend on the order of merging, unless names ran out
    /// of room.
    pub fn report(&self) -> Report {
        let keys: Vec<_> = self.keys_in_use().collect();
        let titles = Titles::new(keys.iter());
        let mut caveats = self.caveats.clone();
        caveats.has_other_names = self.rows.has_refused();
        let mut below_root = self.tree.branches.iter().skip(1);
        caveats.is_tree_capped = below_root.any(|branch| branch.row.is_none());
        Report {
            rows: self.rows_by_key(&titles),
            names: self.rows_by_name(&titles),
            tree: nodes(self, &titles),
            counters: self.counter_rows(&titles),
            kernels: self.kernel_rows(),
            queues: self.queue_rows(),
            cuda: cuda::rows(&self.cuda, &titles),
            threads: self.thread_count(),
            caveats,
        }
    }

    /// The keys of all rows, without those that exist only to hold the total of a name's origins.
    fn keys_in_use(&self) -> impl Iterator<Item = Key<'_>> {
        let entries = self.rows.entries().iter();
        entries
            .filter(|entry| !entry.key().origin.is_empty() || entry.tally.has_events())
            .map(|entry| entry.key())
    }

    fn rows_by_key(&self, titles: &Titles<'_>) -> Vec<Row> {
        let mut rows = Vec::new();
        for entry in self.rows.entries() {
            add_rows(&mut rows, &entry.key(), titles, &entry.tally);
        }
        with_shares_and_in_order(rows)
    }

    fn rows_by_name(&self, titles: &Titles<'_>) -> Vec<Row> {
        let mut by_name = BTreeMap::<_, Tally>::new();
        for entry in self.rows.entries() {
            let tally = by_name.entry(entry.name_row).or_default();
            tally.merge(&entry.tally);
        }
        let mut rows = Vec::new();
        for (row, tally) in by_name {
            add_rows(
                &mut rows,
                &self.rows[row].key(),
                titles,
                &as_one_name(tally),
            );
        }
        with_shares_and_in_order(rows)
    }

    fn counter_rows(&self, titles: &Titles<'_>) -> Vec<CounterRow> {
        let mut counters = Vec::new();
        for entry in self.rows.entries() {
            let samples = entry.tally.rare.as_ref().map(|rare| &rare.samples);
            if let Some(samples) = samples.filter(|samples| samples.count > 0) {
                counters.push(CounterRow {
                    key: entry.key().to_static(),
                    title: titles.of(&entry.key()),
                    unit: samples.unit.clone(),
                    count: samples.count,
                    min: samples.min,
                    mean: samples.mean(),
                    max: samples.max,
                    last: samples.last,
                });
            }
        }
        counters.sort_by(|a, b| a.key.cmp(&b.key));
        counters
    }

    fn kernel_rows(&self) -> Vec<KernelRow> {
        let mut kernels: Vec<_> = self.kernels.iter().collect();
        kernels.sort_by_key(|kernel| (Reverse(kernel.durations.sum()), kernel.kind, &kernel.name));
        let rows = kernels.into_iter().map(|kernel| KernelRow {
            name: kernel.name.to_string(),
            group: String::new(),
            kind: kernel.kind,
            calls: kernel.durations.count(),
            total: kernel.durations.sum(),
            durations: kernel.durations.clone(),
            is_estimate: kernel.is_estimate,
        });
        rows.collect()
    }

    fn queue_rows(&self) -> Vec<QueueRow> {
        let mut by_title = BTreeMap::<_, QueueRow>::new();
        for load in &self.queues {
            let row = by_title.entry(&load.title).or_default();
            row.title.clone_from(&load.title);
            row.count += 1;
            row.calls += load.calls;
            row.busy = row.busy.saturating_add(load.busy);
            row.span = row.span.saturating_add(load.span);
        }
        by_title.into_values().collect()
    }
}

/// Turns the sum of a name's tallies into the tally that a single key for all its ranges would
/// have.
fn as_one_name(mut tally: Tally) -> Tally {
    let has_nested = tally.has_nested();
    let rare = tally.rare_mut();
    rare.device = rare.name_device;
    if has_nested && rare.is_polled {
        // The calls of a `per_poll` function cover the same time as its polls.
        rare.overlapping = Durations::default();
    } else if has_nested {
        let overlapping = std::mem::take(&mut rare.overlapping);
        let nested = tally.nested_mut();
        nested.durations.merge(&overlapping);
        nested.total = nested.name_total.saturating_add(overlapping.total());
    }
    tally
}

/// Adds a row for each kind of event that the tally has.
fn add_rows(rows: &mut Vec<Row>, key: &Key<'_>, titles: &Titles<'_>, tally: &Tally) {
    let rare = tally.rare.clone().unwrap_or_default();
    let row = |kind, durations: &Durations| Row {
        key: key.to_static(),
        title: titles.of(key),
        kind,
        calls: durations.calls(),
        total: durations.total(),
        mean: durations.mean(),
        min: durations.min(),
        median: durations.quantile(0.5),
        p99: durations.quantile(0.99),
        max: durations.max(),
        durations: durations.clone(),
        is_incomplete: rare.is_incomplete,
        ..Row::default()
    };
    let with_device_time = |row: Row| Row {
        device_time: rare.device.total,
        inferred_device_time: rare.device.inferred,
        is_device_time_estimate: rare.device.is_estimate,
        ..row
    };
    // A range of a graph's capture has device time even if its calls were skipped.
    if tally.has_nested() || rare.device.total > 0 {
        let nested = tally.nested.clone().unwrap_or_default();
        rows.push(Row {
            total: nested.total,
            self_time: nested.self_time,
            ..with_device_time(row(RowKind::Nested, &nested.durations))
        });
    }
    if rare.overlapping.calls() > 0 {
        let calls = row(RowKind::Overlapping, &rare.overlapping);
        rows.push(if rare.is_polled {
            with_device_time(calls)
        } else {
            calls
        });
    }
    if tally.marks > 0 {
        rows.push(Row {
            calls: tally.marks,
            ..row(RowKind::Mark, &Durations::default())
        });
    }
}

fn with_shares_and_in_order(mut rows: Vec<Row>) -> Vec<Row> {
    let all_self_time: u128 = rows.iter().map(|row| u128::from(row.self_time)).sum();
    for row in &mut rows {
        row.share = row.self_time as f64 / all_self_time.max(1) as f64;
    }
    let mut by_kind = BTreeMap::<_, Vec<_>>::new();
    for row in rows {
        by_kind.entry(row.kind).or_default().push(row);
    }
    let ordered = |rows| in_order(rows, |row: &Row| (row.key.clone(), [row.total, row.calls]));
    by_kind.into_values().flat_map(ordered).collect()
}
