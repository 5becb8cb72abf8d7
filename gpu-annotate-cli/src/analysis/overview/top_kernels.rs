//! The kernels of one step, and the ranges that own them.

use crate::analysis::device::{Joined, Work};
use crate::analysis::math::add;
use foldhash::HashMap;
use gpu_annotate_trace::{Key, WorkKind};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The work of one name in one step.
#[derive(Default)]
pub struct TopKernel {
    pub name: String,
    pub kind: WorkKind,
    pub calls: u64,
    pub time: u64,
    /// The innermost range that has most of the time.
    pub owner: Option<Key<'static>>,
    /// The figures come from a sampled replay of a graph.
    pub is_estimate: bool,
}

/// A step's kernels with the longest first, and the innermost range with the most device time.
pub fn of_step(
    joined: &Joined,
    work: &[&Work],
) -> (Vec<TopKernel>, Option<(Option<Key<'static>>, u64)>) {
    // A replay that was timed whole is replaced by the nodes of its sample.
    let sample_of = |work: &Work| joined.launch_of(work)?.sample;
    let mut samples = HashMap::<u32, u64>::default();
    for sample in work.iter().filter_map(|work| sample_of(work)) {
        *samples.entry(sample).or_default() += 1;
    }
    let measured = work
        .iter()
        .filter(|work| sample_of(work).is_none())
        .map(|work| (*work, 1, false));
    let sampled = joined
        .work
        .iter()
        .filter_map(|work| Some((work, *samples.get(&work.launch?)?, true)));

    let mut by_name = BTreeMap::<u32, (TopKernel, BTreeMap<Option<u32>, u64>)>::new();
    let mut by_row = BTreeMap::<Option<u32>, u64>::new();
    for (work, count, is_estimate) in measured.chain(sampled) {
        let (kernel, rows) = by_name
            .entry(joined.kernels[work.kernel as usize].name)
            .or_default();
        let (time, row) = (
            work.duration().saturating_mul(count),
            joined.scopes.row(work.payers.phase()),
        );
        kernel.kind = joined.kernels[work.kernel as usize].kind;
        kernel.calls += count;
        kernel.is_estimate |= is_estimate;
        for sum in [
            &mut kernel.time,
            rows.entry(row).or_default(),
            by_row.entry(row).or_default(),
        ] {
            add(sum, time);
        }
    }
    let largest = |rows: &BTreeMap<Option<u32>, u64>| {
        let (row, time) = rows.iter().max_by_key(|(_, time)| **time)?;
        Some((row.map(|row| joined.keys[row as usize].clone()), *time))
    };
    let kernels = by_name.into_iter().map(|(name, (kernel, rows))| TopKernel {
        name: joined.name(name).into(),
        owner: largest(&rows).and_then(|(key, _)| key),
        ..kernel
    });
    let mut kernels: Vec<_> = kernels.collect();
    kernels.sort_by(|a, b| (Reverse(a.time), &a.name).cmp(&(Reverse(b.time), &b.name)));
    (kernels, largest(&by_row))
}
