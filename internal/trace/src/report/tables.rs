//! Formats the table of rows, and the sections that follow it or the call tree.

use super::data::{KernelRow, Report, Row, RowKind};
use super::titles;
use crate::figures::Durations;
use crate::text::{
    Bytes, Escaped, Quantity, Table, Time, device_time, percent, short_kernel_names, time,
};

use std::cmp::Reverse;

const LONGEST_KERNEL_NAME: usize = 60;

/// The table of push/pop ranges and marks.
pub fn rows(report: &Report) -> Table {
    let headings = [
        "Calls", "Total", "Self", "Share", "Device", "Mean", "Median", "p99", "Max",
    ];
    let mut table = Table::new(&headings, "Name");
    let mut rows: Vec<_> = report.rows.iter().collect();
    rows.sort_by_key(|row| Reverse(row.device_time));
    for row in rows {
        let mut cells = vec![row.calls.to_string()];
        match row.kind {
            RowKind::Nested => {
                cells.extend([row.total, row.self_time].map(time));
                cells.extend([percent(row.share), device_cell(row)]);
                cells.extend(spread(&row.durations));
            }
            RowKind::Mark => cells.push("mark".into()),
            RowKind::Overlapping => continue,
        }
        table.add(cells, &title(row));
    }
    without_unused_device_column(table, report)
}

fn device_cell(row: &Row) -> String {
    device_time(
        row.device_time,
        row.inferred_device_time > 0,
        row.is_device_time_estimate,
    )
}

pub fn without_unused_device_column(mut table: Table, report: &Report) -> Table {
    if report.kernels.is_empty() {
        table.remove_column("Device");
    }
    table
}

/// The cells for the mean, median, p99 and maximum. They are dashes if all ranges were cut.
fn spread(all: &Durations) -> [String; 4] {
    let times = [all.mean(), all.quantile(0.5), all.quantile(0.99), all.max()];
    match all.count() {
        0 => ["-"; 4].map(String::from),
        _ => times.map(time),
    }
}

fn title(row: &Row) -> String {
    match row.is_incomplete {
        // The title is cut early enough that the table does not cut the remark.
        true => format!("{} (incomplete)", Escaped(&row.title, 200)),
        false => row.title.clone(),
    }
}

/// The tables of async ranges, device work, queues and counters, each limited to the given number
/// of rows.
pub fn sections(report: &Report, most: usize, most_kernels: usize) -> [Table; 4] {
    [
        overlapping(report, most),
        kernels(report, most_kernels),
        queues(report, most),
        counters(report, most),
    ]
}

fn calls_and_times(calls: u64, times: &[u64]) -> Vec<String> {
    let mut cells = vec![calls.to_string()];
    cells.extend(times.iter().copied().map(time));
    cells
}

fn overlapping(report: &Report, most: usize) -> Table {
    let is_overlapping = |row: &&Row| row.kind == RowKind::Overlapping;
    let rows: Vec<_> = report.rows.iter().filter(is_overlapping).collect();
    let mut table = Table::new(
        &["Calls", "Sum", "Device", "Mean", "Median", "p99", "Max"],
        "Async and start/end ranges, which may overlap",
    );
    for row in rows.iter().take(most) {
        let mut cells = calls_and_times(row.calls, &[row.total]);
        cells.push(device_cell(row));
        cells.extend(spread(&row.durations));
        table.add(cells, &title(row));
    }
    if rows.iter().all(|row| row.device_time == 0) {
        table.remove_column("Device");
    }
    table.add_rest(rows.len(), most);
    table
}

fn kernels(report: &Report, most: usize) -> Table {
    let headings = ["Calls", "Device", "Mean", "Median", "p99", "Max"];
    let mut table = Table::new(&headings, "Device work");
    let (shown, rest) = report.kernels.split_at(most.min(report.kernels.len()));
    let names = Vec::from_iter(shown.iter().map(|row| &row.name));
    for (row, name) in shown
        .iter()
        .zip(short_kernel_names(&names, LONGEST_KERNEL_NAME))
    {
        let mut cells = vec![row.calls.to_string(), total_cell(row)];
        cells.extend(spread(&row.durations));
        table.add(cells, &titles::title("", &name, &row.group));
    }
    if !rest.is_empty() {
        let calls = rest.iter().map(|row| row.calls).sum();
        let total = rest
            .iter()
            .map(|row| row.total)
            .fold(0, u64::saturating_add);
        let name = format!("({} more)", rest.len());
        table.add(calls_and_times(calls, &[total]), &name);
    }
    table
}

fn total_cell(row: &KernelRow) -> String {
    let about = if row.is_estimate { "~" } else { "" };
    format!("{about}{}", time(row.total))
}

fn queues(report: &Report, most: usize) -> Table {
    let mut table = Table::new(&["Calls", "Busy", "Span", "Share"], "Queue");
    for row in report.queues.iter().take(most) {
        let mut cells = calls_and_times(row.calls, &[row.busy, row.span]);
        cells.push(percent(row.busy as f64 / row.span.max(1) as f64));
        let title = titles::title("", &row.title, &row.group);
        match row.count {
            ..=1 => table.add(cells, &title),
            count => table.add(cells, &format!("{title} ({count} queues, added up)")),
        }
    }
    table.add_rest(report.queues.len(), most);
    table
}

fn counters(report: &Report, most: usize) -> Table {
    let mut table = Table::new(&["Samples", "Min", "Mean", "Max", "Last"], "Counter");
    for row in report.counters.iter().take(most) {
        let mut cells = vec![row.count.to_string()];
        let values = [row.min, row.mean, row.max, row.last];
        cells.extend(values.map(|value| with_unit(value, &row.unit)));
        match &*row.unit {
            "" | "ns" | "bytes" => table.add(cells, &row.title),
            unit => table.add(cells, &format!("{} ({})", row.title, Escaped(unit, 60))),
        }
    }
    table.add_rest(report.counters.len(), most);
    table
}

/// Formats a counter's value. Times and sizes get their usual prefixes.
fn with_unit(value: f64, unit: &str) -> String {
    let sign = if value < 0.0 { "-" } else { "" };
    let size = value.abs().round() as u64;
    let fits = value.abs() < 1e15;
    match unit {
        "ns" if fits => format!("{sign}{}", Time(size)),
        "bytes" if fits => format!("{sign}{}", Bytes(size)),
        _ => Quantity(value).to_string(),
    }
}
