//! Maps the nodes of clones and executables to the captured nodes that they descend from.

use super::order::is_before;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// Nodes with a higher index are not tracked. Indices count up from 0 in each graph.
const MAX_NODES: usize = 1 << 22;
/// The most origins that one graph keeps from before its updates.
const MAX_SUPERSEDED_NODES: usize = 1 << 20;

/// The origins of all nodes that are copies, by the id of their graph.
#[derive(Default)]
pub struct Origins(FxHashMap<u32, Graph>);

#[derive(Default)]
struct Graph {
    /// The origin of each node by its index, or 0 for a node that is no copy.
    current: Vec<u64>,
    /// The call that changed `current` last.
    changed_by: u32,
    /// Earlier versions, oldest first, each with the update that replaced it. Records come late, and
    /// a launch before an update ran the nodes from before it.
    superseded: VecDeque<(u32, Vec<u64>)>,
}

fn split(node: u64) -> (u32, usize) {
    ((node >> 32) as u32, node as u32 as usize)
}

impl Origins {
    /// Notes that `node` runs what `source` does, in launches after the call `correlation`.
    pub fn copy(&mut self, node: u64, source: u64, correlation: u32) {
        let (graph, index) = split(source);
        let of_source = self
            .0
            .get(&graph)
            .and_then(|graph| graph.current.get(index));
        let origin = of_source.copied().filter(|origin| *origin != 0);

        let (graph, index) = split(node);
        if index >= MAX_NODES {
            return;
        }
        let graph = self.0.entry(graph).or_default();
        let is_new_call = std::mem::replace(&mut graph.changed_by, correlation) != correlation;
        if is_new_call && !graph.current.is_empty() {
            if graph.superseded.len() * graph.current.len().max(64) > MAX_SUPERSEDED_NODES {
                graph.superseded.pop_front();
            }
            let version = (correlation, graph.current.clone());
            graph.superseded.push_back(version);
        }
        if graph.current.len() <= index {
            graph.current.resize(index + 1, 0);
        }
        graph.current[index] = origin.unwrap_or(source);
    }

    /// Returns a function that gives the origin of each node that the launch `correlation` of `graph`
    /// ran, or the node itself if that is unknown.
    #[inline]
    pub fn resolver(&self, graph: u32, correlation: u32) -> impl Fn(u64) -> u64 {
        let of_launched = self.at_launch(graph, correlation);
        move |node| {
            let origins = match split(node) {
                (of_node, _) if of_node == graph => of_launched,
                // The body of a conditional node is a graph of its own.
                (other, _) => self.at_launch(other, correlation),
            };
            let origin = origins.get(split(node).1).copied();
            origin.filter(|origin| *origin != 0).unwrap_or(node)
        }
    }

    fn at_launch(&self, graph: u32, correlation: u32) -> &[u64] {
        self.0.get(&graph).map_or(&[], |graph| {
            let versions = &graph.superseded;
            let first_later = versions.partition_point(|(at, _)| is_before(*at, correlation));
            let version = versions.get(first_later);
            version.map_or(&graph.current, |(_, origins)| origins)
        })
    }

    pub fn forget(&mut self, graph: u32) {
        self.0.remove(&graph);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_launch_sees_the_origins_of_its_own_time() {
        let node = |graph: u64| graph << 32 | 5;
        let (captured, clone, executable, newer) = (node(1), node(2), node(3), node(4));
        let first = u32::MAX - 15;
        let mut origins = Origins::default();
        origins.copy(clone, captured, first);
        origins.copy(executable, clone, first + 1);
        origins.forget(2);
        origins.copy(executable, newer, first + 10);
        origins.copy(executable, captured, 4);
        let seen =
            [first + 5, first + 11, 2, 9].map(|launch| origins.resolver(3, launch)(executable));
        assert_eq!(seen, [captured, newer, newer, captured]);
        assert_eq!(origins.resolver(3, 9)(executable - 1), executable - 1);
    }
}
