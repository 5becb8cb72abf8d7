//! Device time by group: the time in which a group's work ran, counted once on each queue.
//!
//! Work hangs on the nodes of a tree, and counts for the groups of its node and of all ancestors.
//! Work that overlaps nothing is added to its node, and the sums go up the tree in one pass. Only
//! work that overlaps other work on its queue walks its path, so the cost is linear for most inputs.

use super::joined::{Joined, Payers};
use super::scopes::{OUTSIDE, ScopeId};
use crate::analysis::math::{add, slot};

/// A tree whose root is node 0 and whose parents come before their children. Nodes may have a group.
pub struct Grouping {
    parents: Vec<u32>,
    groups: Vec<Option<u32>>,
    /// For each node, the nearest node at or above it that is the outermost of its group, or 0.
    /// Following these links visits each group on a path once, however deep a recursion is.
    nearest_outermost: Vec<u32>,
}

impl Grouping {
    pub fn new(parents: Vec<u32>, groups: Vec<Option<u32>>) -> Self {
        // In preorder, a node's descendants are the `size - 1` nodes that follow it.
        let mut sizes = vec![1_u32; parents.len()];
        for node in (1..parents.len()).rev() {
            sizes[parents[node] as usize] += sizes[node];
        }
        let (mut preorder, mut next_place) = (vec![0; parents.len()], vec![1; parents.len()]);
        for node in 1..parents.len() {
            let place = next_place[parents[node] as usize];
            next_place[parents[node] as usize] += sizes[node];
            next_place[node] = place + 1;
            preorder[place as usize] = node as u32;
        }
        let (mut nearest_outermost, mut open_until) = (vec![0; parents.len()], Vec::<u32>::new());
        for (place, &node) in (0..).zip(&preorder).skip(1) {
            let index = node as usize;
            nearest_outermost[index] = nearest_outermost[parents[index] as usize];
            if let Some(until) = groups[index].map(|group| slot(&mut open_until, group as usize)) {
                if place >= *until {
                    (*until, nearest_outermost[index]) = (place + sizes[index], node);
                }
            }
        }
        Self {
            parents,
            groups,
            nearest_outermost,
        }
    }

    /// The tree of a process's scopes, in the groups that `group` gives them.
    pub fn of_scopes(joined: &Joined, group: impl Fn(ScopeId) -> Option<u32>) -> Self {
        let ids = 0..joined.scopes.count() as ScopeId;
        let parents = ids.clone().map(|id| joined.scopes[id].parent).collect();
        Self::new(
            parents,
            ids.map(|id| (id != OUTSIDE).then(|| group(id))?).collect(),
        )
    }

    /// Whether a node has a group, and lies inside no other node of that group.
    pub fn is_outermost(&self, node: u32) -> bool {
        node != 0 && self.nearest_outermost[node as usize] == node
    }

    /// The groups of a node and its ancestors, each once.
    pub fn groups_above(&self, node: u32) -> impl Iterator<Item = usize> {
        let nearest = |node: u32| self.nearest_outermost[node as usize];
        let above = move |node: &u32| Some(nearest(self.parents[*node as usize]));
        let outermost =
            std::iter::successors(Some(nearest(node)), above).take_while(|node| *node != 0);
        outermost.filter_map(|node| Some(self.groups[node as usize]? as usize))
    }

    /// From an amount for each node, the sum for each group. A recursion counts once.
    pub fn sums(&self, mut amounts: Vec<u64>) -> Vec<u64> {
        let count = self
            .groups
            .iter()
            .flatten()
            .max()
            .map_or(0, |last| *last as usize + 1);
        let mut sums = vec![0; count];
        for node in (1..self.parents.len()).rev() {
            let amount = amounts[node];
            add(&mut amounts[self.parents[node] as usize], amount);
            if let Some(group) = self.groups[node].filter(|_| self.is_outermost(node as u32)) {
                add(&mut sums[group as usize], amount);
            }
        }
        sums
    }

    /// Each group's measured device time. `nodes` gives the one or two nodes that pay for some work.
    pub fn measured(&self, joined: &Joined, nodes: impl Fn(&Payers) -> [u32; 2]) -> Vec<u64> {
        let mut by_node = vec![0; self.parents.len()];
        // By group: the time of overlapping work, and the queue and time up to which that is counted.
        let mut walked = Vec::<(u64, (u32, u64))>::new();
        let mut all = joined
            .kept_work()
            .map(|work| {
                let begin = work.begin.wrapping_sub(work.shift as u64);
                (
                    (work.queue, begin),
                    (work.queue, begin.saturating_add(work.duration())),
                    nodes(&work.payers),
                )
            })
            .peekable();
        let mut latest_end = (0, 0);
        while let Some((begin, end, nodes)) = all.next() {
            let overlaps = begin < latest_end || all.peek().is_some_and(|next| next.0 < end);
            latest_end = latest_end.max(end);
            if !overlaps && nodes[1] == 0 {
                add(&mut by_node[nodes[0] as usize], end.1 - begin.1);
                continue;
            }
            for group in nodes.into_iter().flat_map(|node| self.groups_above(node)) {
                let (time, counted) = slot(&mut walked, group);
                add(time, end.1.saturating_sub(begin.max(*counted).1));
                *counted = end.max(*counted);
            }
        }
        let mut times = self.sums(by_node);
        for (time, (overlapping, _)) in times.iter_mut().zip(walked) {
            add(time, overlapping);
        }
        times
    }

    /// Each group's estimated device time: its share of whole replays whose launch it does not pay for.
    pub fn estimated(&self, joined: &Joined, node: impl Fn(ScopeId) -> u32) -> Vec<u64> {
        let (mut times, mut pays_for_launch) = (Vec::new(), Vec::<Option<u32>>::new());
        for replay in joined.estimates.chunk_by(|a, b| a.launch == b.launch) {
            let launch = replay[0].launch;
            let payers = joined.launches[launch as usize].payers;
            for group in [payers.scope, payers.also]
                .into_iter()
                .flat_map(|scope| self.groups_above(node(scope)))
            {
                *slot(&mut pays_for_launch, group) = Some(launch);
            }
            for estimate in replay {
                for group in self.groups_above(node(estimate.scope)) {
                    if *slot(&mut pays_for_launch, group) != Some(launch) {
                        add(slot(&mut times, group), estimate.time);
                    }
                }
            }
        }
        times
    }
}
