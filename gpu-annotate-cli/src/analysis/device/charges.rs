//! Puts each row's and each call path's device time into a process's figures.

use super::busy::Grouping;
use super::joined::Joined;
use super::notes;
use super::scopes::{OUTSIDE, ScopeId};
use crate::analysis::math::slot;
use foldhash::HashMap;
use gpu_annotate_trace::{DeviceTime, Figures, ROOT};

/// Adds the device times and the caveats. With `has_tree`, the call tree gets its times too.
pub fn charge(joined: &Joined, figures: &mut Figures, has_tree: bool) {
    let rows = Grouping::of_scopes(joined, |scope| joined.scopes.row(scope));
    for (key, time) in joined
        .keys
        .iter()
        .zip(device_times(joined, &rows, |scope| scope))
    {
        if time.total > 0 {
            figures.charge_row(key, time);
        }
    }
    if has_tree {
        charge_tree(joined, figures);
    }
    notes::add_caveats(joined, &mut figures.caveats);
}

/// The device time of each group. `node` gives a scope's node in the grouping.
pub fn device_times(
    joined: &Joined,
    grouping: &Grouping,
    node: impl Fn(ScopeId) -> u32,
) -> Vec<DeviceTime> {
    let all = grouping.measured(joined, |payers| [node(payers.scope), node(payers.also)]);
    let has_inferred = joined.kept_work().any(|work| work.payers.is_inferred());
    let certain =
        has_inferred.then(|| grouping.measured(joined, |payers| [node(payers.certain), 0]));
    let estimated = grouping.estimated(joined, &node);
    let time = |(group, measured): (usize, &u64)| {
        let estimate = estimated.get(group).copied().unwrap_or(0);
        DeviceTime {
            total: measured.saturating_add(estimate),
            inferred: certain
                .as_ref()
                .map_or(0, |certain| measured.saturating_sub(certain[group])),
            is_estimate: estimate > 0,
        }
    };
    all.iter().enumerate().map(time).collect()
}

fn charge_tree(joined: &Joined, figures: &mut Figures) {
    let (mut branches, mut parents, mut known) = (vec![ROOT], vec![ROOT], HashMap::default());
    for (_, scope) in joined.scopes.iter() {
        let outer = branches[scope.parent as usize];
        branches.push(*known.entry((outer, scope.row)).or_insert_with(|| {
            let (branch, parent) = figures.enter_branch(outer, &joined.keys[scope.row as usize]);
            *slot(&mut parents, branch as usize) = parent;
            branch
        }));
    }
    let groups = (0..parents.len() as u32).map(|branch| (branch != OUTSIDE).then_some(branch));
    let grouping = Grouping::new(parents, groups.collect());
    let times = device_times(joined, &grouping, |scope| branches[scope as usize]);
    for (branch, time) in (0..).zip(times).skip(1) {
        figures.charge_branch(branch, time);
    }
}
