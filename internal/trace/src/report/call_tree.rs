//! The call tree as one screen of text.

use super::data::{Node, Report};
use super::notes::counted;
use super::tables::{DeviceColumn, LONGEST_TITLE};
use crate::text::{Escaped, Time};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fmt::{self, Display, Formatter};

/// The tree gets this many lines, those that count collapsed branches included.
const MOST_LINES: usize = 40;

pub struct CallTree<'a>(pub &'a Report);

/// Which nodes are shown.
struct Outline<'a> {
    nodes: &'a [Node],
    /// Each node's children, and last the outermost nodes.
    children: Vec<Vec<usize>>,
    is_shown: Vec<bool>,
    device: DeviceColumn,
}

impl Display for CallTree<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let outline = Outline::of(self.0);
        let heading = outline.device.text("Device");
        write!(f, "     Calls    Total     Self Of parent{heading}  Name")?;
        outline.write_children(f, outline.nodes.len(), 0)
    }
}

impl<'a> Outline<'a> {
    fn of(report: &'a Report) -> Self {
        let nodes = &report.tree[..];
        let mut children = vec![Vec::new(); nodes.len() + 1];
        for (index, node) in nodes.iter().enumerate() {
            children[node.parent.unwrap_or(nodes.len())].push(index);
        }
        let mut outline = Self {
            nodes,
            children,
            is_shown: vec![false; nodes.len()],
            device: DeviceColumn::of(report),
        };
        outline.show_the_largest();
        outline
    }

    /// Shows the largest node whose parent is shown, again and again, until the screen is full.
    fn show_the_largest(&mut self) {
        let top = self.nodes.len();
        let weights = self.weights();
        let by_weight = |index: &usize| (weights[*index], Reverse(*index));
        let mut candidates: BinaryHeap<_> = self.children[top].iter().map(by_weight).collect();
        let mut hidden_children: Vec<_> = self.children.iter().map(Vec::len).collect();
        let (mut lines, mut is_full) = (1, false);
        while let Some((_, Reverse(index))) = candidates.pop() {
            let node = &self.nodes[index];
            let hidden_siblings = &mut hidden_children[node.parent.unwrap_or(top)];
            // The last sibling takes over the line that counted it.
            let more_lines = usize::from(*hidden_siblings > 1)
                + usize::from(!self.children[index].is_empty())
                + usize::from(node.paused > 0);
            is_full |= lines + more_lines > MOST_LINES;
            if is_full && more_lines > 0 {
                continue;
            }
            lines += more_lines;
            *hidden_siblings -= 1;
            self.is_shown[index] = true;
            candidates.extend(self.children[index].iter().map(by_weight));
        }
    }

    /// Each node's part of all host time or of all device time, whichever is more, in billionths.
    fn weights(&self) -> Vec<u128> {
        let outermost = || self.nodes.iter().filter(|node| node.parent.is_none());
        let host: u128 = outermost().map(|node| u128::from(node.total)).sum();
        let device: u128 = outermost().map(|node| u128::from(node.device_time)).sum();
        let part = |time: u64, all: u128| u128::from(time) * 1_000_000_000 / all.max(1);
        let weight = |node: &Node| part(node.total, host).max(part(node.device_time, device));
        self.nodes.iter().map(weight).collect()
    }

    fn write_children(&self, f: &mut Formatter<'_>, parent: usize, depth: usize) -> fmt::Result {
        let (shown, hidden): (Vec<usize>, Vec<usize>) = self.children[parent]
            .iter()
            .partition(|child| self.is_shown[**child]);
        for index in shown {
            let node = &self.nodes[index];
            let calls = match node.calls {
                0 => "open".into(),
                calls => calls.to_string(),
            };
            self.write_line(f, &calls, node, Some(node.self_time))?;
            write!(f, "{}", Escaped(&node.title, LONGEST_TITLE))?;
            self.write_children(f, index, depth + 1)?;
            self.write_pause(f, node)?;
        }
        self.write_collapsed(f, &hidden, depth)
    }

    fn write_pause(&self, f: &mut Formatter<'_>, node: &Node) -> fmt::Result {
        if node.paused == 0 {
            return Ok(());
        }
        let pause = Node {
            depth: node.depth + 1,
            total: node.paused,
            share: node.paused as f64 / node.total as f64,
            ..Node::default()
        };
        self.write_line(f, "", &pause, None)?;
        f.write_str("(paused)")
    }

    fn write_collapsed(
        &self,
        f: &mut Formatter<'_>,
        hidden: &[usize],
        depth: usize,
    ) -> fmt::Result {
        if hidden.is_empty() {
            return Ok(());
        }
        let mut sum = Node {
            depth,
            ..Node::default()
        };
        let mut paths = 0;
        for index in hidden {
            let node = &self.nodes[*index];
            sum.calls += node.calls;
            sum.total = sum.total.saturating_add(node.total);
            sum.device_time = sum.device_time.saturating_add(node.device_time);
            sum.share += node.share;
            let later = self.nodes[index + 1..].iter();
            paths += 1 + later.take_while(|later| later.depth > depth).count();
        }
        self.write_line(f, &sum.calls.to_string(), &sum, None)?;
        write!(f, "({})", counted(paths as u64, "more path"))
    }

    /// Writes all of a line but its title.
    fn write_line(
        &self,
        f: &mut Formatter<'_>,
        calls: &str,
        node: &Node,
        self_time: Option<u64>,
    ) -> fmt::Result {
        let self_time = self_time.map_or(String::new(), |time| Time(time).to_string());
        write!(f, "\n{calls:>10} {:8} {self_time:>8}", Time(node.total))?;
        let device_time = self.device.time(node.device_time);
        write!(f, " {:8.1}%{device_time}", 100.0 * node.share)?;
        write!(f, "  {}", "  ".repeat(node.depth))
    }
}
