//! Device memory as text and for JSON: CUDA's own allocations, and those that the program tracks.

use super::screen::Screen;
use super::titles::Titles;
use crate::analysis::Answers;
use crate::analysis::math::sum;
use crate::analysis::memory::{Allocation, Usage};
use gpu_annotate_trace::text::{Bytes, Escaped, Table};
use std::cmp::Reverse;

/// A device lists at most this many tracked allocations that were never released.
const MOST_LISTED: usize = 10;
/// Without `--all`, the table of the ranges that allocate has at most this many rows.
const MOST_ROWS: usize = 6;

/// Each device's figures by CUDA's records. What was never released is named after its range.
pub fn cuda_usages(answers: &Answers, titles: &Titles<'_>) -> Vec<Usage> {
    let usages = answers.cuda_memory.iter().map(|(process, device)| {
        let retained = device.retained.iter();
        let retained =
            retained.map(|(range, bytes)| Allocation::new(titles.of_range(range.as_ref()), *bytes));
        let mut never_released: Vec<_> = retained.collect();
        never_released.sort_by_key(|allocation| Reverse(allocation.bytes));
        Usage {
            source: "cuda",
            process: process.clone(),
            device: device.name.clone(),
            peak_bytes: device.peak,
            never_released_bytes: sum(device.retained.values().copied()),
            never_released,
        }
    });
    usages.collect()
}

pub fn write(screen: &mut Screen, answers: &Answers, titles: &Titles<'_>) {
    screen.list(sentences(answers, titles));
    let most = if screen.shows_all() {
        usize::MAX
    } else {
        MOST_ROWS
    };
    screen.table(row_table(answers, titles, most));
}

/// Each device's peak and what was never released, first by CUDA's records and then as tracked.
pub fn sentences(answers: &Answers, titles: &Titles<'_>) -> Vec<String> {
    let sentence = |usage: &Usage, what: &str| {
        let process = match answers.totals.processes.len() {
            1 => String::new(),
            _ => format!(" [{}]", usage.process),
        };
        let (peak, left) = (Bytes(usage.peak_bytes), Bytes(usage.never_released_bytes));
        format!(
            "Memory on {}{process}: peak {peak}, never released {left} ({what})",
            Escaped(&usage.device, 80)
        )
    };
    let of_cuda = cuda_usages(answers, titles);
    let of_cuda = of_cuda.iter().map(|usage| {
        sentence(
            usage,
            "CUDA's allocations; a caching allocator hides its reuse",
        )
    });
    let tracked = answers
        .tracked_memory
        .iter()
        .map(|usage| sentence(usage, "only `Tracked` allocations") + &leaks(usage));
    of_cuda.chain(tracked).collect()
}

pub fn row_table(answers: &Answers, titles: &Titles<'_>, most: usize) -> Table {
    let mut rows: Vec<_> = answers
        .row_memory
        .iter()
        .filter(|(_, memory)| memory.allocated_bytes > 0)
        .collect();
    rows.sort_by_key(|(key, memory)| {
        (
            Reverse((memory.retained_bytes, memory.allocated_bytes)),
            *key,
        )
    });
    let mut table = Table::new(
        &["Allocated", "Never released", "Peak"],
        "Range that allocates",
    );
    for (key, memory) in rows.iter().take(most) {
        let cells = [
            memory.allocated_bytes,
            memory.retained_bytes,
            memory.peak_bytes,
        ];
        table.add(cells.map(|bytes| Bytes(bytes).to_string()), &titles.of(key));
    }
    table.add_rest(rows.len(), most);
    table
}

/// A line for each of the largest tracked allocations that were never released, as the summary has them.
fn leaks(usage: &Usage) -> String {
    let (largest, others) = usage
        .never_released
        .split_at(usage.never_released.len().min(MOST_LISTED));
    let mut lines = String::new();
    for allocation in largest {
        let name = allocation
            .name
            .strip_suffix(')')
            .unwrap_or(&allocation.name);
        lines += &format!(
            "\n  {} on {})",
            Escaped(name, 400),
            Escaped(&usage.device, 80)
        );
    }
    if !others.is_empty() {
        let bytes = Bytes(sum(others.iter().map(|other| other.bytes)));
        lines += &format!("\n  and {} more, of {bytes} together", others.len());
    }
    lines
}
