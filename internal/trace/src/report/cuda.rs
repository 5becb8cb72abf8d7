//! The summary's tables of waits, failed calls and CUDA's allocations.

use super::data::{AllocationRow, CudaRows, FailureRow, PeakRow, WaitRow};
use super::titles::Titles;
use crate::figures::{CudaFigures, Key};
use crate::text::{Bytes, Escaped, Table, cuda_error_name, time};
use std::cmp::Reverse;

/// Each table shows at most this many rows.
const MOST_ROWS: usize = 20;

/// Gives the ranges their titles, and puts the largest rows first.
pub fn rows(figures: &CudaFigures, titles: &Titles<'_>) -> CudaRows {
    let title =
        |key: &Option<Key<'_>>| key.as_ref().map_or("(no range)".into(), |it| titles.of(it));
    let mut rows = CudaRows::default();
    for ((range, call), wait) in &figures.waits {
        rows.waits.push(WaitRow {
            range: title(range),
            call: call.clone(),
            calls: wait.calls,
            total: wait.total,
            bytes: wait.bytes,
        });
    }
    for ((range, call, code), count) in &figures.failures {
        rows.failures.push(FailureRow {
            range: title(range),
            call: call.clone(),
            code: *code,
            count: *count,
        });
    }
    for (range, allocated) in &figures.allocated {
        rows.allocations.push(AllocationRow {
            range: titles.of(range),
            allocated: allocated.bytes,
            retained: allocated.retained,
        });
    }
    for (device, peak, retained) in figures.peaks.iter().cloned() {
        rows.peaks.push(PeakRow {
            device,
            peak,
            retained,
        });
    }
    rows.waits.sort_by_key(|row| Reverse(row.total));
    rows.failures.sort_by_key(|row| Reverse(row.count));
    rows.allocations
        .sort_by_key(|row| Reverse((row.retained, row.allocated)));
    rows
}

/// The three tables, each with at most `most` rows. Any of them may be empty.
pub fn tables(rows: &CudaRows, most: usize) -> [Table; 3] {
    let most = most.min(MOST_ROWS);
    let bytes = |count: u64| match count {
        0 => "-".into(),
        _ => Bytes(count).to_string(),
    };

    let mut waits = Table::new(&["Calls", "Wait", "Copied"], "Waits for the device");
    for row in rows.waits.iter().take(most) {
        let cells = [row.calls.to_string(), time(row.total), bytes(row.bytes)];
        waits.add(cells, &format!("{} in {}", row.call, row.range));
    }
    waits.add_rest(rows.waits.len(), most);
    if rows.waits.iter().all(|row| row.bytes == 0) {
        waits.remove_column("Copied");
    }

    let mut failures = Table::new(&["Calls", "Error"], "Failed CUDA calls");
    for row in rows.failures.iter().take(most) {
        let cells = [row.count.to_string(), row.code.to_string()];
        let error = cuda_error_name(row.code);
        failures.add(cells, &format!("{} in {}: {error}", row.call, row.range));
    }
    failures.add_rest(rows.failures.len(), most);

    let mut allocations = Table::new(&["Allocated", "Never released"], "CUDA's allocations");
    for row in rows.allocations.iter().take(most) {
        allocations.add([row.allocated, row.retained].map(bytes), &row.range);
    }
    allocations.add_rest(rows.allocations.len(), most);
    [waits, failures, allocations]
}

/// One sentence for each device whose memory was recorded.
pub fn peak_notes(rows: &CudaRows) -> impl Iterator<Item = String> {
    rows.peaks.iter().map(|row| {
        format!(
            "CUDA's allocations on {}: peak {}, never released {}. A caching allocator hides its \
             own reuse. `gpu-annotate report` on a trace gives each range's peak.",
            Escaped(&row.device, 80),
            Bytes(row.peak),
            Bytes(row.retained)
        )
    })
}
