//! Why devices were idle, as text.

use super::titles::Titles;
use crate::analysis::Answers;
use crate::analysis::idle::{DeviceTimes, HostTimes, Idle};
use gpu_annotate_trace::text::{Escaped, Table, Time, counted, percent, time};
use std::cmp::Reverse;
use std::fmt::{self, Write};

const MOST_LINES: usize = 10;
const OUTSIDE: &str = "(outside any range)";

/// The plain report's line, if a device was idle for more than half of its time.
pub fn write_hint(out: &mut String, answers: &Answers) -> fmt::Result {
    let [idlest, others @ ..] = &answers.idle_devices[..] else {
        return Ok(());
    };
    let (name, idle, span) = (
        Escaped(&idlest.name, 80),
        Time(idlest.idle),
        Time(idlest.span),
    );
    write!(out, "\n{name} was mostly idle: {idle} of {span}")?;
    if !others.is_empty() {
        write!(
            out,
            "; so {}",
            counted(others.len(), "more was", "more were")
        )?;
    }
    writeln!(out, ". `gpu-annotate report --idle` says why.")
}

pub fn write(out: &mut String, idle: &Idle, titles: &Titles<'_>) -> fmt::Result {
    if idle.devices.is_empty() {
        return writeln!(
            out,
            "No device work was recorded, so nothing is known of idle time. For CUDA, record with \
             `gpu-annotate run --nsys`; for other APIs, time the work with a `Queue`."
        );
    }
    let largest_first = |part: fn(&HostTimes) -> u64| {
        let rows = idle
            .rows
            .iter()
            .map(|(key, times)| (part(times), titles.of(key)));
        let mut rows: Vec<_> = rows
            .chain([(part(&idle.outside_ranges), OUTSIDE.into())])
            .collect();
        rows.retain(|(time, _)| *time > 0);
        rows.sort_by(|a, b| (Reverse(a.0), &a.1).cmp(&(Reverse(b.0), &b.1)));
        rows
    };
    let starved = largest_first(|times| times.starved_ns);
    let all_idle = idle
        .devices
        .iter()
        .map(DeviceTimes::idle)
        .fold(0, u64::saturating_add);
    let (whom, whose) = match &idle.devices[..] {
        [only] => (Escaped(&only.name, 80).to_string(), "its"),
        all => (format!("{} devices", all.len()), "their"),
    };
    let idle_time = Time(all_idle);
    match starved.first() {
        Some((time, title)) => {
            let title = if title == OUTSIDE {
                "Code outside any range"
            } else {
                title
            };
            let (title, time) = (Escaped(title, 200), Time(*time));
            writeln!(
                out,
                "{title} starved {whom} for {time} of {whose} {idle_time} of idle time."
            )?;
        }
        None => writeln!(
            out,
            "No launch is known to have come late: {whom} had {idle_time} of idle time."
        )?,
    }

    let mut table = Table::new(&["Busy", "Late", "Queued", "Unknown", "Idle"], "Device");
    for device in &idle.devices {
        let times = [
            device.busy_ns,
            device.late_ns,
            device.queued_ns,
            device.unknown_ns,
        ];
        let share = device.idle() as f64 / (device.idle() + device.busy_ns).max(1) as f64;
        table.add(
            times.map(time).into_iter().chain([percent(share)]),
            &device.name,
        );
    }
    write!(out, "\n{table}")?;
    let all_waits = largest_first(|times| times.wait_ns);
    let waited = all_waits
        .iter()
        .map(|row| row.0)
        .fold(0, u64::saturating_add);
    write_rows(
        out,
        "Starved",
        "Where the host stood while the next launch was late",
        &starved,
        all_idle,
    )?;
    write_rows(
        out,
        "Wait",
        "Where the host waited for a device",
        &all_waits,
        waited,
    )?;
    writeln!(
        out,
        "\nIdle time is late until the next work is launched, then queued; unknown if that launch \
         was not recorded."
    )
}

fn write_rows(
    out: &mut String,
    column: &str,
    heading: &str,
    rows: &[(u64, String)],
    all: u64,
) -> fmt::Result {
    let mut table = Table::new(&[column, "Share"], heading);
    let shown = rows
        .iter()
        .enumerate()
        .filter(|(place, row)| *place < MOST_LINES || row.1 == OUTSIDE);
    let shown: Vec<_> = shown.map(|(_, row)| row).collect();
    for (own, title) in &shown {
        table.add([time(*own), percent(*own as f64 / all as f64)], title);
    }
    table.add_rest(rows.len(), shown.len());
    match table.is_empty() {
        true => Ok(()),
        false => write!(out, "\n{table}"),
    }
}
