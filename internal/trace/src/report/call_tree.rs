//! Formats the call tree as one screen of text.

use super::data::{Node, Report};
use super::tables::without_unused_device_column;
use crate::text::{Table, counted, device_time, percent, time};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The selection of the tree's nodes that fit the screen.
struct Outline<'a> {
    nodes: &'a [Node],
    /// The children of each node. The last entry has the outermost nodes.
    children: Vec<Vec<usize>>,
    is_shown: Vec<bool>,
}

/// The tree in at most this many lines, including those that count collapsed branches.
pub fn table(report: &Report, most_lines: usize) -> Table {
    let mut table = Table::new(&["Calls", "Total", "Self", "Of parent", "Device"], "Name");
    Outline::of(report, most_lines).add_children(&mut table, report.tree.len(), 0);
    without_unused_device_column(table, report)
}

impl<'a> Outline<'a> {
    fn of(report: &'a Report, most_lines: usize) -> Self {
        let nodes = &report.tree[..];
        let mut children = vec![Vec::new(); nodes.len() + 1];
        for (index, node) in nodes.iter().enumerate() {
            children[node.parent.unwrap_or(nodes.len())].push(index);
        }
        let mut outline = Self {
            nodes,
            children,
            is_shown: vec![false; nodes.len()],
        };
        outline.show_the_largest(most_lines);
        outline
    }

    /// Greedily shows the largest node whose parent is shown, until the screen is full.
    fn show_the_largest(&mut self, most_lines: usize) {
        let top = self.nodes.len();
        let weights = self.weights();
        let by_weight = |index: &usize| (weights[*index], Reverse(*index));
        let mut candidates: BinaryHeap<_> = self.children[top].iter().map(by_weight).collect();
        let mut hidden_children: Vec<_> = self.children.iter().map(Vec::len).collect();
        let (mut lines, mut is_full) = (1, false);
        while let Some((_, Reverse(index))) = candidates.pop() {
            let node = &self.nodes[index];
            let hidden_siblings = &mut hidden_children[node.parent.unwrap_or(top)];
            // The last hidden sibling takes the line that counted the hidden siblings.
            let more_lines = usize::from(*hidden_siblings > 1)
                + usize::from(!self.children[index].is_empty())
                + usize::from(node.paused > 0);
            is_full |= lines + more_lines > most_lines;
            if is_full && more_lines > 0 {
                continue;
            }
            lines += more_lines;
            *hidden_siblings -= 1;
            self.is_shown[index] = true;
            candidates.extend(self.children[index].iter().map(by_weight));
        }
    }

    /// Each node's share of all host time or of all device time, whichever is larger, in
    /// billionths.
    fn weights(&self) -> Vec<u128> {
        let outermost = || self.nodes.iter().filter(|node| node.parent.is_none());
        let host: u128 = outermost().map(|node| u128::from(node.total)).sum();
        let device: u128 = outermost().map(|node| u128::from(node.device_time)).sum();
        let part = |time: u64, all: u128| u128::from(time) * 1_000_000_000 / all.max(1);
        let weight = |node: &Node| part(node.total, host).max(part(node.device_time, device));
        self.nodes.iter().map(weight).collect()
    }

    fn add_children(&self, table: &mut Table, parent: usize, depth: usize) {
        let (shown, hidden): (Vec<usize>, Vec<usize>) = self.children[parent]
            .iter()
            .partition(|child| self.is_shown[**child]);
        for index in shown {
            let node = &self.nodes[index];
            let calls = match node.calls {
                // The ranges of a graph's capture have only device time under the graph's launch.
                0 if node.total == 0 && node.device_time > 0 => "-".into(),
                0 => "open".into(),
                calls => calls.to_string(),
            };
            add_line(table, node, calls, time(node.self_time));
            self.add_children(table, index, depth + 1);
            if node.paused > 0 {
                add_line(table, &pause_in(node), String::new(), String::new());
            }
        }
        if !hidden.is_empty() {
            let sum = self.collapsed(&hidden, depth);
            add_line(table, &sum, sum.calls.to_string(), String::new());
        }
    }

    /// Returns one node that stands for these hidden siblings and all their descendants.
    fn collapsed(&self, siblings: &[usize], depth: usize) -> Node {
        let mut sum = Node {
            depth,
            ..Node::default()
        };
        let mut paths = 0;
        for index in siblings {
            let node = &self.nodes[*index];
            sum.calls += node.calls;
            sum.total = sum.total.saturating_add(node.total);
            sum.device_time = sum.device_time.saturating_add(node.device_time);
            sum.inferred_device_time = sum
                .inferred_device_time
                .saturating_add(node.inferred_device_time);
            sum.is_device_time_estimate |= node.is_device_time_estimate;
            sum.share += node.share;
            let later = self.nodes[index + 1..].iter();
            paths += 1 + later.take_while(|later| later.depth > depth).count();
        }
        sum.title = format!("({})", counted(paths, "more path", "more paths"));
        sum
    }
}

fn pause_in(node: &Node) -> Node {
    Node {
        title: "(paused)".into(),
        depth: node.depth + 1,
        total: node.paused,
        share: node.paused as f64 / node.total as f64,
        ..Node::default()
    }
}

fn add_line(table: &mut Table, node: &Node, calls: String, self_time: String) {
    let is_inferred = node.inferred_device_time > 0;
    let on_device = device_time(node.device_time, is_inferred, node.is_device_time_estimate);
    table.add(
        [
            calls,
            time(node.total),
            self_time,
            percent(node.share),
            on_device,
        ],
        &format!("{}{}", "  ".repeat(node.depth), node.title),
    );
}
