//! The tables of kernels and of queues.

use super::joined::Joined;
use crate::analysis::math::{add, sum};
use gpu_annotate_trace::{Durations, KernelRow, QueueRow};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// One process's kernels, in no order.
pub fn kernel_rows(joined: &Joined) -> Vec<KernelRow> {
    let mut all = vec![(Durations::default(), false); joined.kernels.len()];
    for work in &joined.work {
        let (durations, is_estimate) = &mut all[work.kernel as usize];
        *is_estimate |= work.weight > u32::from(!work.is_skipped);
        match work.weight {
            0 => {}
            1 => durations.record(work.duration()),
            weight => {
                let mut repeated = Durations::default();
                repeated.record(work.duration());
                repeated.repeat(weight.into());
                durations.merge(&repeated);
            }
        }
    }
    let rows = joined
        .kernels
        .iter()
        .zip(all)
        .map(|(kernel, (durations, is_estimate))| KernelRow {
            name: joined.name(kernel.name).into(),
            group: kernel.group.clone(),
            kind: kernel.kind,
            calls: durations.count(),
            total: durations.sum(),
            durations,
            is_estimate,
        });
    rows.filter(|row| row.calls > 0).collect()
}

/// One process's queues, in this group.
pub fn queue_rows(joined: &Joined, group: &str) -> Vec<QueueRow> {
    let mut rows = Vec::new();
    for of_queue in joined.work.chunk_by(|a, b| a.queue == b.queue) {
        let mut row = QueueRow {
            title: joined.queues[of_queue[0].queue as usize].title.clone(),
            group: group.into(),
            count: 1,
            ..QueueRow::default()
        };
        let (mut first, mut busy_until) = (None, 0);
        for work in of_queue.iter().filter(|work| !work.is_skipped) {
            let begin = work.begin.wrapping_sub(work.shift as u64);
            let end = begin.saturating_add(work.duration()).max(busy_until);
            row.calls += 1;
            row.busy += end - begin.max(busy_until);
            row.span = end - *first.get_or_insert(begin);
            busy_until = end;
        }
        rows.extend((row.calls > 0).then_some(row));
    }
    rows
}

/// Adds up the kernels of several processes. The name with the most time comes first, and its
/// groups stay together in the order in which they are given.
pub fn merge_kernels(all: impl Iterator<Item = KernelRow>) -> Vec<KernelRow> {
    let mut by_name = BTreeMap::<_, BTreeMap<String, (usize, KernelRow)>>::new();
    for (place, row) in all.enumerate() {
        let groups = by_name.entry((row.kind, row.name.clone())).or_default();
        match groups.get_mut(&row.group) {
            Some((_, known)) => {
                known.calls += row.calls;
                known.is_estimate |= row.is_estimate;
                add(&mut known.total, row.total);
                known.durations.merge(&row.durations);
            }
            None => drop(groups.insert(row.group.clone(), (place, row))),
        }
    }
    let mut names: Vec<Vec<_>> = by_name
        .into_values()
        .map(|groups| groups.into_values().collect())
        .collect();
    names
        .iter_mut()
        .for_each(|groups| groups.sort_by_key(|(place, _)| *place));
    names.sort_by_cached_key(|groups| Reverse(sum(groups.iter().map(|(_, row)| row.total))));
    names.into_iter().flatten().map(|(_, row)| row).collect()
}

/// Adds up the queues of one title and group. They are sorted by title, and else stay in order.
pub fn merge_queues(all: impl Iterator<Item = QueueRow>) -> Vec<QueueRow> {
    let mut rows: Vec<_> = all.collect();
    rows.sort_by(|a, b| a.title.cmp(&b.title));
    rows.dedup_by(|later, known| {
        let is_same = (&later.title, &later.group) == (&known.title, &known.group);
        if is_same {
            known.count += later.count;
            known.calls += later.calls;
            add(&mut known.busy, later.busy);
            add(&mut known.span, later.span);
        }
        is_same
    });
    rows
}
