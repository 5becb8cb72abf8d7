//! Chooses the range whose calls are the program's steps.

use crate::analysis::device::Joined;
use crate::analysis::device::busy::Grouping;
use crate::analysis::device::scopes::{ScopeId, ScopeKind};
use crate::analysis::math::add;
use crate::model::End;
use foldhash::HashMap;
use gpu_annotate_trace::Key;
use std::collections::BTreeMap;

/// A range needs this many calls to be taken for the step.
const FEWEST_CALLS: usize = 5;

/// A row's key without the group that `--by` has given it.
fn without_group(key: &Key<'static>) -> Key<'static> {
    Key {
        group: "".into(),
        ..key.clone()
    }
}

/// The range that `--over` names, or else the repeated range with the most device time among those
/// that do not lie mostly inside another repeated range.
pub fn choose(processes: &[Joined], named: Option<&str>) -> Option<Key<'static>> {
    let keys = processes.iter().flat_map(|joined| &joined.keys);
    let is_named = |key: &&Key<'_>| named.is_some_and(|name| key.is_called(name));
    if let Some(key) = keys.filter(is_named).min() {
        return Some(without_group(key));
    }
    // For each repeated range: all of its device time, and the part outside other repeated ranges.
    let mut times = BTreeMap::<_, [u64; 2]>::new();
    for joined in processes {
        for (key, own) in repeated_ranges(joined) {
            let sums = times.entry(key).or_default();
            sums.iter_mut()
                .zip(own)
                .for_each(|(sum, time)| add(sum, time));
        }
    }
    let outermost = times
        .into_iter()
        .filter(|(_, [all, outside])| *all > 0 && *outside >= all / 2);
    outermost
        .max_by_key(|(_, [all, _])| *all)
        .map(|(key, _)| key)
}

/// The whole calls of a range that lie inside no other call of it, in order.
pub fn calls(joined: &Joined, range: &Key<'static>) -> Vec<ScopeId> {
    let is_step: Vec<_> = joined
        .keys
        .iter()
        .map(|key| without_group(key) == *range)
        .collect();
    let grouping = Grouping::of_scopes(joined, |scope| {
        is_step[joined.scopes[scope].row as usize].then_some(0)
    });
    let mut calls: Vec<_> = whole_calls(joined, &grouping).collect();
    calls.sort_by_key(|call| joined.scopes[*call].began);
    calls
}

fn whole_calls(joined: &Joined, grouping: &Grouping) -> impl Iterator<Item = ScopeId> {
    let whole = joined
        .scopes
        .iter()
        .filter(|(_, scope)| scope.kind == ScopeKind::Call(End::Whole));
    whole
        .map(|(id, _)| id)
        .filter(|id| grouping.is_outermost(*id))
}

fn repeated_ranges(joined: &Joined) -> Vec<(Key<'static>, [u64; 2])> {
    // The first row of each range stands for all of its groups.
    let mut first_rows = HashMap::default();
    let ranges = (0..)
        .zip(&joined.keys)
        .map(|(row, key)| *first_rows.entry(without_group(key)).or_insert(row));
    let ranges: Vec<u32> = ranges.collect();
    // A captured range is no step: its calls took place in the capture, and ran nothing.
    let range_of = |id: ScopeId| {
        let scope = &joined.scopes[id];
        (!matches!(scope.kind, ScopeKind::Captured(_))).then(|| ranges[scope.row as usize])
    };
    let all = Grouping::of_scopes(joined, range_of);
    let mut call_counts = vec![0; ranges.len()];
    for call in whole_calls(joined, &all) {
        call_counts[ranges[joined.scopes[call].row as usize] as usize] += 1;
    }

    let is_repeated = |range: &u32| call_counts[*range as usize] >= FEWEST_CALLS;
    let mut is_in_repeated = vec![false];
    for (id, scope) in joined.scopes.iter() {
        is_in_repeated.push(
            is_in_repeated[scope.parent as usize]
                || range_of(id).is_some_and(|range| is_repeated(&range)),
        );
    }
    let outermost = Grouping::of_scopes(joined, |id| {
        range_of(id).filter(|_| !is_in_repeated[joined.scopes[id].parent as usize])
    });
    let [all, outermost] =
        [all, outermost].map(|grouping| grouping.measured(joined, |payers| [payers.phase(), 0]));
    let repeated = first_rows
        .into_iter()
        .filter(|(_, range)| is_repeated(range));
    let time = |times: &[u64], range: u32| times.get(range as usize).copied().unwrap_or(0);
    repeated
        .map(|(key, range)| (key, [time(&all, range), time(&outermost, range)]))
        .collect()
}
