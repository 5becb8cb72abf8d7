//! The table of rows, and the sections that stand under it and under the tree.

use super::data::{KernelRow, Report, Row, RowKind};
use crate::text::{Bytes, Escaped, Quantity, Time};
use std::fmt::{self, Display, Formatter};

/// A title is cut after so many characters.
pub const LONGEST_TITLE: usize = 260;
const MOST_KERNELS: usize = 20;
const SPREAD_HEADING: &str = "     Mean   Median      p99      Max";

/// The push/pop ranges and the marks.
pub struct Table<'a>(pub &'a Report);

impl Display for Table<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let report = self.0;
        let device = DeviceColumn::of(report);
        let heading = device.text("Device");
        write!(
            f,
            "     Calls    Total     Self  Share{heading}{SPREAD_HEADING}  Name"
        )?;
        for row in &report.rows {
            match row.kind {
                RowKind::Nested => {
                    let (total, self_time) = (Time(row.total), Time(row.self_time));
                    write!(f, "\n{:10} {total:8} {self_time:8}", row.calls)?;
                    let device_time = device.time(row.device_time);
                    write!(f, " {:5.1}%{device_time}", 100.0 * row.share)?;
                    write_times(f, &[row.mean, row.median, row.p99, row.max])?;
                }
                RowKind::Mark => {
                    write!(f, "\n{:10}     mark{:52}{}", row.calls, "", device.text(""))?
                }
                RowKind::Overlapping => continue,
            }
            write_title(f, row)?;
        }
        Ok(())
    }
}

/// The column of device time, which is only there if there is any.
#[derive(Clone, Copy)]
pub struct DeviceColumn {
    is_shown: bool,
}

impl DeviceColumn {
    pub fn of(report: &Report) -> Self {
        Self {
            is_shown: !report.kernels.is_empty(),
        }
    }

    pub fn text(self, text: &str) -> String {
        if self.is_shown {
            format!(" {text:>8}")
        } else {
            String::new()
        }
    }

    pub fn time(self, time: u64) -> String {
        match time {
            0 => self.text("-"),
            _ => self.text(&Time(time).to_string()),
        }
    }
}

fn write_times(f: &mut Formatter<'_>, times: &[u64]) -> fmt::Result {
    for time in times {
        write!(f, " {:8}", Time(*time))?;
    }
    Ok(())
}

fn write_title(f: &mut Formatter<'_>, row: &Row) -> fmt::Result {
    write!(f, "  {}", Escaped(&row.title, LONGEST_TITLE))?;
    if row.is_incomplete {
        f.write_str(" (incomplete)")?;
    }
    Ok(())
}

/// All that is not threads' time. Each section begins with an empty line.
pub struct Sections<'a> {
    pub report: &'a Report,
    /// For each section.
    pub most_lines: usize,
}

impl Display for Sections<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (report, most) = (self.report, self.most_lines);
        write_overlapping(f, report, most)?;
        write_kernels(f, &report.kernels, most.min(MOST_KERNELS))?;
        write_queues(f, report, most)?;
        write_counters(f, report, most)?;
        let notes = report.notes();
        if !notes.is_empty() {
            write!(f, "\n\n{}", notes.join("\n"))?;
        }
        Ok(())
    }
}

/// Counts the lines of a list that were left out.
fn write_rest(f: &mut Formatter<'_>, all: usize, most: usize, indent: usize) -> fmt::Result {
    if all > most {
        write!(f, "\n{:indent$}({} more)", "", all - most)?;
    }
    Ok(())
}

fn write_overlapping(f: &mut Formatter<'_>, report: &Report, most: usize) -> fmt::Result {
    let is_overlapping = |row: &&Row| row.kind == RowKind::Overlapping;
    let rows: Vec<_> = report.rows.iter().filter(is_overlapping).collect();
    if !rows.is_empty() {
        write!(
            f,
            "\n\n     Calls      Sum{SPREAD_HEADING}  Async and start/end ranges, which may overlap"
        )?;
    }
    for row in rows.iter().take(most) {
        write!(f, "\n{:10}", row.calls)?;
        write_times(f, &[row.total, row.mean, row.median, row.p99, row.max])?;
        write_title(f, row)?;
    }
    write_rest(f, rows.len(), most, 57)
}

fn write_kernels(f: &mut Formatter<'_>, kernels: &[KernelRow], most: usize) -> fmt::Result {
    if !kernels.is_empty() {
        write!(f, "\n\n     Calls   Device{SPREAD_HEADING}  Device work")?;
    }
    let (shown, rest) = kernels.split_at(most.min(kernels.len()));
    for row in shown {
        write!(f, "\n{:10}", row.calls)?;
        write_times(f, &[row.total, row.mean, row.median, row.p99, row.max])?;
        write!(f, "  {}", Escaped(&row.name, 120))?;
    }
    if !rest.is_empty() {
        let calls: u64 = rest.iter().map(|row| row.calls).sum();
        let time = Time(
            rest.iter()
                .map(|row| row.total)
                .fold(0, u64::saturating_add),
        );
        write!(f, "\n{calls:10} {time:8}{:38}({} more)", "", rest.len())?;
    }
    Ok(())
}

fn write_queues(f: &mut Formatter<'_>, report: &Report, most: usize) -> fmt::Result {
    if !report.queues.is_empty() {
        f.write_str("\n\n     Calls     Busy     Span  Share  Queue")?;
    }
    for row in report.queues.iter().take(most) {
        write!(f, "\n{:10}", row.calls)?;
        write_times(f, &[row.busy, row.span])?;
        let percent = 100.0 * row.busy as f64 / row.span.max(1) as f64;
        write!(f, " {percent:5.1}%  {}", Escaped(&row.title, LONGEST_TITLE))?;
    }
    write_rest(f, report.queues.len(), most, 37)
}

fn write_counters(f: &mut Formatter<'_>, report: &Report, most: usize) -> fmt::Result {
    if !report.counters.is_empty() {
        f.write_str("\n\n   Samples        Min       Mean        Max       Last  Counter")?;
    }
    for row in report.counters.iter().take(most) {
        write!(f, "\n{:10}", row.count)?;
        for value in [row.min, row.mean, row.max, row.last] {
            write!(f, " {:>10}", with_unit(value, &row.unit))?;
        }
        write!(f, "  {}", Escaped(&row.title, LONGEST_TITLE))?;
        if !matches!(&*row.unit, "" | "ns" | "bytes") {
            write!(f, " ({})", Escaped(&row.unit, 60))?;
        }
    }
    write_rest(f, report.counters.len(), most, 56)
}

/// Times and sizes get their usual prefixes.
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
