//! The figures as rows, and as text.

mod call_tree;
mod data;
mod nodes;
mod notes;
mod rows;
mod tables;
mod titles;

pub use data::{CounterRow, KernelRow, Node, QueueRow, Report, Row, RowKind};

use call_tree::CallTree;
use std::fmt::Display;
use tables::{Sections, Table};

/// Under the tree, each section gets this many lines.
const MOST_SECTION_LINES: usize = 8;

impl Report {
    /// The rows, and under them device work, counters and the notes. It has no final newline.
    pub fn table(&self) -> String {
        self.above_sections(Table(self), usize::MAX)
    }

    /// As [`table`](Self::table), with one screen of the call tree in place of the rows.
    pub fn call_tree(&self) -> String {
        self.above_sections(CallTree(self), MOST_SECTION_LINES)
    }

    /// As [`table`](Self::table), with the call tree after the rows.
    pub fn table_and_call_tree(&self) -> String {
        let both = format!("{}\n\n{}", Table(self), CallTree(self));
        self.above_sections(both, usize::MAX)
    }

    /// Headings with nothing under them are left out, unless there is nothing else.
    fn above_sections(&self, top: impl Display, most_lines: usize) -> String {
        let sections = Sections {
            report: self,
            most_lines,
        };
        let is_overlapping = |row: &Row| row.kind == RowKind::Overlapping;
        match sections.to_string().strip_prefix("\n\n") {
            Some(alone) if self.rows.iter().all(is_overlapping) => alone.into(),
            _ => format!("{top}{sections}"),
        }
    }
}
