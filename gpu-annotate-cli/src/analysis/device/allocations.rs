//! CUDA's allocations: what each row allocated and never released, and each device's peak.

use super::busy::Grouping;
use super::joined::{Joined, MemoryChange};
use super::scopes::ScopeKind;
use crate::analysis::math::add;
use foldhash::HashMap;
use gpu_annotate_trace::Key;
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
pub struct RowMemory {
    /// The device bytes that were allocated inside the row's ranges.
    pub allocated_bytes: u64,
    /// Those of them that were never released.
    pub retained_bytes: u64,
    /// The highest total on a device while one of the row's ranges was open.
    pub peak_bytes: u64,
}

/// One process's memory on one device.
#[derive(Default)]
pub struct DeviceUsage {
    pub name: String,
    pub peak: u64,
    /// The bytes that were never released, by the innermost range that allocated them.
    pub retained: BTreeMap<Option<Key<'static>>, u64>,
}

/// Adds the process's figures to `rows`, and returns those of its devices.
pub fn analyse(joined: &Joined, rows: &mut HashMap<Key<'static>, RowMemory>) -> Vec<DeviceUsage> {
    if joined.memory.is_empty() {
        return Vec::new();
    }
    let mut devices = BTreeMap::<u32, (u64, DeviceUsage)>::new();
    let (mut live, mut levels) = (HashMap::<_, &MemoryChange>::default(), Vec::new());
    for memory in &joined.memory {
        // A release of memory from before the recording finds nothing, and changes nothing.
        let place = (memory.device, memory.change.address);
        let released = match memory.change.is_release {
            true => live.remove(&place),
            false => live.insert(place, memory),
        };
        let (total, usage) = devices.entry(memory.device).or_default();
        if memory.time >= joined.since {
            usage.peak = usage.peak.max(*total);
        }
        *total = total.saturating_sub(released.map_or(0, |earlier| earlier.change.bytes));
        add(
            total,
            if memory.change.is_release {
                0
            } else {
                memory.change.bytes
            },
        );
        levels.push(devices.values().map(|(total, _)| *total).max().unwrap_or(0));
    }

    let grouping = Grouping::of_scopes(joined, |scope| joined.scopes.row(scope));
    let allocated = bytes_by_row(
        joined,
        &grouping,
        joined
            .memory
            .iter()
            .filter(|memory| !memory.change.is_release),
    );
    let retained = bytes_by_row(joined, &grouping, live.values().copied());
    for (row, peak) in peaks_by_row(joined, levels).into_iter().enumerate() {
        if let Some(peak) = peak {
            let sums = rows.entry(joined.keys[row].clone()).or_default();
            add(&mut sums.allocated_bytes, allocated[row]);
            add(&mut sums.retained_bytes, retained[row]);
            sums.peak_bytes = sums.peak_bytes.max(peak);
        }
    }

    for memory in live.values() {
        let (_, usage) = devices.entry(memory.device).or_default();
        let range = joined.key(memory.payers.scope).cloned();
        add(
            usage.retained.entry(range).or_default(),
            memory.change.bytes,
        );
    }
    let named = |(device, (total, usage)): (u32, (u64, DeviceUsage))| DeviceUsage {
        name: joined.devices[device as usize].name.clone(),
        peak: usage.peak.max(total),
        ..usage
    };
    devices.into_iter().map(named).collect()
}

fn bytes_by_row<'a>(
    joined: &Joined,
    grouping: &Grouping,
    allocations: impl Iterator<Item = &'a MemoryChange>,
) -> Vec<u64> {
    let (mut by_scope, mut extra) = (vec![0; joined.scopes.count()], Vec::new());
    for memory in allocations.filter(|memory| memory.time >= joined.since) {
        let (payers, bytes) = (memory.payers, memory.change.bytes);
        add(&mut by_scope[payers.scope as usize], bytes);
        // A row that is open on both a helper thread and the thread it works for counts once.
        let is_new = |row: &usize| grouping.groups_above(payers.scope).all(|own| own != *row);
        extra.extend(
            grouping
                .groups_above(payers.also)
                .filter(is_new)
                .map(|row| (row, bytes)),
        );
    }
    let mut sums = grouping.sums(by_scope);
    for (row, bytes) in extra {
        add(&mut sums[row], bytes);
    }
    sums
}

/// `levels` has the highest total of any device after each change. A row without calls gets `None`.
fn peaks_by_row(joined: &Joined, levels: Vec<u64>) -> Vec<Option<u64>> {
    let calls = joined.scopes.iter().map(|(_, scope)| scope);
    let calls = calls
        .filter(|scope| matches!(scope.kind, ScopeKind::Call(_)) && scope.ended > joined.since);
    let mut calls: Vec<_> = calls.collect();
    calls.sort_unstable_by_key(|scope| scope.ended);

    // A monotonic stack: of the changes so far, those whose level no later one reaches. The highest
    // level since any change is that of the first entry at or after it.
    let (mut highest, mut next) = (Vec::<usize>::new(), 0);
    let mut peaks = vec![None; joined.keys.len()];
    for call in calls {
        while joined
            .memory
            .get(next)
            .is_some_and(|memory| memory.time <= call.ended)
        {
            while highest
                .last()
                .is_some_and(|earlier| levels[*earlier] <= levels[next])
            {
                highest.pop();
            }
            highest.push(next);
            next += 1;
        }
        let began = call.began.max(joined.since);
        let current = joined.memory[..next]
            .partition_point(|memory| memory.time <= began)
            .saturating_sub(1);
        let peak = highest.get(highest.partition_point(|change| *change < current));
        let row = &mut peaks[call.row as usize];
        *row = Some(peak.map_or(0, |change| levels[*change])).max(*row);
    }
    peaks
}
