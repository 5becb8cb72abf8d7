//! Turns a tree's branches into nodes with totals, in the order in which they are shown.

use super::data::Node;
use super::order::in_order;
use super::titles::Titles;
use crate::figures::{Figures, Key, ROOT};

/// The name of the node that stands for the paths which found no room.
const OTHER_PATHS: &str = "(other paths)";

/// The sums of a branch and all its descendants.
#[derive(Clone, Default)]
struct Subtree {
    total: u64,
    /// The children in which any range has ended or any work has run.
    children: Vec<usize>,
}

fn subtrees(figures: &Figures) -> Vec<Subtree> {
    let branches = &figures.tree.branches;
    let mut subtrees = vec![Subtree::default(); branches.len()];
    // Children come after their parents, so going backwards sums them up first.
    for (id, branch) in branches.iter().enumerate().skip(1).rev() {
        let own = &mut subtrees[id];
        let own_time = branch.self_time.saturating_add(branch.paused);
        own.total = own.total.saturating_add(own_time);
        let total = own.total;
        if branch.calls > 0 || branch.device.total > 0 || !own.children.is_empty() {
            let parent = &mut subtrees[branch.parent as usize];
            parent.total = parent.total.saturating_add(total);
            parent.children.push(id);
        }
    }
    subtrees
}

pub fn nodes(figures: &Figures, titles: &Titles<'_>) -> Vec<Node> {
    let (branches, subtrees) = (&figures.tree.branches, subtrees(figures));
    let other_paths = Key {
        name: OTHER_PATHS.into(),
        ..Key::default()
    };
    let key_of = |id: usize| match branches[id].row {
        Some(row) => figures.rows[row].key(),
        None => other_paths.clone(),
    };
    let last_child_first = |id: usize, parent: Option<usize>| {
        let key_and_size = |child: &usize| {
            (
                key_of(*child).to_static(),
                [subtrees[*child].total, branches[*child].device.total],
            )
        };
        let children = in_order(subtrees[id].children.clone(), |child| key_and_size(child));
        children.into_iter().rev().map(move |child| (child, parent))
    };

    let mut nodes = Vec::<Node>::new();
    // An explicit stack, since a path can be thousands of ranges deep.
    let mut to_visit: Vec<_> = last_child_first(ROOT as usize, None).collect();
    while let Some((id, parent)) = to_visit.pop() {
        let (branch, subtree) = (&branches[id], &subtrees[id]);
        let parents_total = subtrees[branch.parent as usize].total;
        to_visit.extend(last_child_first(id, Some(nodes.len())));
        nodes.push(Node {
            key: key_of(id).to_static(),
            title: titles.of(&key_of(id)),
            depth: parent.map_or(0, |parent| nodes[parent].depth + 1),
            parent,
            calls: branch.calls,
            total: subtree.total,
            self_time: branch.self_time,
            paused: branch.paused,
            device_time: branch.device.total,
            inferred_device_time: branch.device.inferred,
            is_device_time_estimate: branch.device.is_estimate,
            share: subtree.total as f64 / parents_total.max(1) as f64,
        });
    }
    nodes
}
