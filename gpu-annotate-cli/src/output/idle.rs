//! Why devices were idle, and where the host waited for them, as text.

use super::screen::Screen;
use super::titles::Titles;
use crate::analysis::Answers;
use crate::analysis::gaps::DeviceTimes;
use crate::analysis::idle::Idle;
use crate::analysis::math::sum;
use crate::analysis::waits::WaitRow;
use gpu_annotate_trace::text::{Bytes, Escaped, Table, Time, percent, time};
use std::cmp::Reverse;

pub fn write(screen: &mut Screen, answers: &Answers, idle: &Idle, titles: &Titles<'_>) {
    let devices: Vec<_> = answers.devices.iter().map(|device| &device.times).collect();
    if devices.is_empty() {
        screen.text(
            "No device work was recorded, so nothing is known of idle time. For CUDA, record with \
             `gpu-annotate run --nsys`; for other APIs, time the work with a `Queue`.",
        );
        return screen.table(wait_table(&answers.waits, titles));
    }
    let starved = idle.rows.iter().filter(|(_, times)| times.starved_ns > 0);
    let mut starved: Vec<_> = starved
        .map(|(key, times)| (times.starved_ns, key.as_ref()))
        .collect();
    starved.sort_by_key(|(time, key)| (Reverse(*time), *key));
    let all_idle = sum(devices.iter().map(|device| device.idle()));
    let (whom, whose) = match &devices[..] {
        [only] => (Escaped(&only.name, 80).to_string(), "its"),
        all => (format!("{} devices", all.len()), "their"),
    };
    let idle_time = Time(all_idle);
    screen.text(match starved.first() {
        Some((time, key)) => {
            let title = key.map_or("Code outside any range".into(), |key| titles.of(key));
            let (title, time) = (Escaped(&title, 200), Time(*time));
            format!("{title} starved {whom} for {time} of {whose} {idle_time} of idle time.")
        }
        None => {
            format!("No launch is known to have come late: {whom} had {idle_time} of idle time.")
        }
    });

    screen.table(device_table(&devices));
    let mut table = Table::new(
        &["Starved", "Share"],
        "Where the host stood while the next launch was late",
    );
    for (own, key) in starved {
        table.add(
            [time(own), percent(own as f64 / all_idle as f64)],
            &titles.of_range(key),
        );
    }
    screen.table(table);
    screen.table(wait_table(&answers.waits, titles));

    let mut legend = String::from(
        "Idle time is late until the next work is launched, then queued; unknown if that launch was not recorded.",
    );
    if let unrecorded @ 1.. = sum(devices.iter().map(|device| device.unrecorded_ns)) {
        legend += &format!(
            "\nOf the unknown time, {} does not count as idle: the recording is incomplete there.",
            Time(unrecorded)
        );
    }
    if devices.iter().any(|device| device.collective_ns > 0) {
        legend += "\nCollectives are part of Busy, and include the time spent waiting for peers.";
    }
    screen.text(legend);
}

pub fn device_table(devices: &[&DeviceTimes]) -> Table {
    let mut table = Table::new(
        &["Busy", "Collectives", "Late", "Queued", "Unknown", "Idle"],
        "Device",
    );
    for device in devices {
        let times = [
            device.busy_ns,
            device.collective_ns,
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
    if devices.iter().all(|device| device.collective_ns == 0) {
        table.remove_column("Collectives");
    }
    table
}

pub fn wait_table(waits: &[WaitRow], titles: &Titles<'_>) -> Table {
    let mut table = Table::new(
        &["Wait", "Calls", "In", "Copied"],
        "Where the host waited for a device",
    );
    for wait in waits {
        let memory = if wait.is_pageable { ", pageable" } else { "" };
        let copied = wait.bytes.map(|bytes| format!("{}{memory}", Bytes(bytes)));
        let cells = [
            time(wait.total),
            wait.calls.to_string(),
            wait.call.clone(),
            copied.unwrap_or_default(),
        ];
        table.add(cells, &titles.of_range(wait.range.as_ref()));
    }
    if waits.iter().all(|wait| wait.bytes.is_none()) {
        table.remove_column("Copied");
    }
    table
}
