//! A field's sums and rates, as text and for JSON.

use crate::analysis::rates::{Amount, Rate};
use gpu_annotate_trace::Report;
use gpu_annotate_trace::text::{Prefixed, Table, time_or_dash};
use serde::Serialize;

#[derive(Clone, Copy, Serialize)]
pub struct Saved {
    pub sum: f64,
    time_ns: u64,
    pub per_second: Option<f64>,
    pub per_device_second: Option<f64>,
}

impl From<Amount> for Saved {
    fn from(amount: Amount) -> Self {
        Self {
            sum: amount.sum,
            time_ns: amount.time,
            per_second: amount.per_second_of(amount.time),
            per_device_second: amount.per_second_of(amount.device_time),
        }
    }
}

pub fn table(rate: &Rate, report: &Report) -> Table {
    let rows = report
        .rows
        .iter()
        .filter_map(|row| Some((row.title.clone(), rate.of_row(row)?)));
    let kernels = report.kernels.iter().filter_map(|kernel| {
        let amount = Amount {
            time: 0,
            ..rate.of_kernel(kernel)?
        };
        Some((format!("{} (device)", kernel.key().title()), amount))
    });
    let is_size = rate.field.to_lowercase().contains("bytes");
    let (unit, rate_unit) = if is_size { ("B", "B/s") } else { ("", "/s") };

    let mut table = Table::new(
        &[&rate.field, "Time", "Rate", "Device", "Device rate"],
        "Name",
    );
    let mut has_device_time = false;
    for (title, amount) in rows.chain(kernels) {
        let mut cells = vec![Prefixed(amount.sum, unit).to_string()];
        for time in [amount.time, amount.device_time] {
            let rate = amount
                .per_second_of(time)
                .map(|rate| Prefixed(rate, rate_unit).to_string());
            cells.extend([time_or_dash(time), rate.unwrap_or("-".into())]);
        }
        table.add(cells, &title);
        has_device_time |= amount.device_time > 0;
    }
    if !has_device_time {
        table.remove_column("Device rate");
        table.remove_column("Device");
    }
    table
}
