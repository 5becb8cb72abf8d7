//! Turns the figures into rows, and the rows into text.

mod call_tree;
mod cuda;
mod data;
mod nodes;
mod notes;
mod order;
mod rows;
mod tables;
mod titles;

pub use data::{
    AllocationRow, CounterRow, CudaRows, FailureRow, KernelRow, Node, PeakRow, QueueRow, Report,
    Row, RowKind, WaitRow,
};

use crate::text::Table;

/// Maximum number of lines in each table that follows the call tree.
const MOST_SECTION_LINES: usize = 8;
/// The summary's call tree has at most this many lines.
const MOST_TREE_LINES: usize = 40;
/// The summary lists at most this many kernels.
const MOST_KERNELS: usize = 20;

impl Report {
    /// Formats the table of rows, followed by device work, counters and the notes. The text has no
    /// final newline.
    pub fn table(&self) -> String {
        self.above_sections(&[tables::rows(self)], usize::MAX)
    }

    /// As [`table`](Self::table), with one screen of the call tree in place of the rows.
    pub fn call_tree(&self) -> String {
        self.above_sections(
            &[call_tree::table(self, MOST_TREE_LINES)],
            MOST_SECTION_LINES,
        )
    }

    /// As [`table`](Self::table), with the call tree after the rows.
    pub fn table_and_call_tree(&self) -> String {
        self.above_sections(
            &[tables::rows(self), call_tree::table(self, MOST_TREE_LINES)],
            usize::MAX,
        )
    }

    /// The table of all push/pop ranges and marks.
    pub fn row_table(&self) -> Table {
        tables::rows(self)
    }

    /// The call tree's largest branches, in at most this many lines.
    pub fn tree_table(&self, most_lines: usize) -> Table {
        call_tree::table(self, most_lines)
    }

    /// The whole tables of async ranges, device work, queues and counters. Any may be empty.
    pub fn section_tables(&self) -> [Table; 4] {
        tables::sections(self, usize::MAX, usize::MAX)
    }

    /// Joins the `top` tables, the other sections and the notes. Empty tables are left out, unless
    /// there is nothing else.
    fn above_sections(&self, top: &[Table], most_lines: usize) -> String {
        let sections = tables::sections(self, most_lines, most_lines.min(MOST_KERNELS));
        let cuda = cuda::tables(&self.cuda, most_lines);
        let filled = top
            .iter()
            .chain(&sections)
            .chain(&cuda)
            .filter(|table| !table.is_empty());
        let mut paragraphs: Vec<_> = filled.map(Table::to_string).collect();
        let notes = self.notes();
        if !notes.is_empty() {
            paragraphs.push(notes.join("\n") + "\n");
        }
        if paragraphs.is_empty() {
            paragraphs.extend(top.iter().map(Table::to_string));
        }
        paragraphs.join("\n").trim_end_matches('\n').into()
    }
}
