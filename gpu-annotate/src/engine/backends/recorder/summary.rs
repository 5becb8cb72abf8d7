//! The figures as the program and its user get them.

use super::options::Options;
use super::session::{Session, process_title};
use crate::engine::base::{hooks, message};
use crate::types::summary::{Naming, Summary, SummaryNode, SummaryRow};
use gpu_annotate_trace::text::{Escaped, Time};
use gpu_annotate_trace::{Figures, Key, Node, Report, Row, RowKind};
use std::cmp::Reverse;
use std::time::Duration;

pub fn of(figures: &Figures) -> Summary {
    let report = figures.report();
    Summary {
        rows: public_rows(&report.rows),
        names: public_rows(&report.names),
        tree: report.tree.iter().map(public_node).collect(),
        table_text: report.table(),
        tree_text: report.call_tree(),
    }
}

/// Longest total first, whatever the kind of range.
fn public_rows(rows: &[Row]) -> Vec<SummaryRow> {
    let mut rows: Vec<_> = rows.iter().map(public_row).collect();
    rows.sort_by_key(|row| (row.is_mark, Reverse(row.total)));
    rows
}

fn public_row(row: &Row) -> SummaryRow {
    SummaryRow {
        naming: naming(&row.key, &row.title),
        is_mark: row.kind == RowKind::Mark,
        is_overlapping: row.kind == RowKind::Overlapping,
        is_incomplete: row.is_incomplete,
        calls: row.calls,
        total: Duration::from_nanos(row.total),
        self_time: Duration::from_nanos(row.self_time),
        share: row.share,
        device_time: Duration::from_nanos(row.device_time),
        mean: Duration::from_nanos(row.mean),
        median: Duration::from_nanos(row.median),
        p99: Duration::from_nanos(row.p99),
        max: Duration::from_nanos(row.max),
    }
}

fn public_node(node: &Node) -> SummaryNode {
    SummaryNode {
        naming: naming(&node.key, &node.title),
        parent: node.parent,
        depth: node.depth,
        calls: node.calls,
        total: Duration::from_nanos(node.total),
        self_time: Duration::from_nanos(node.self_time),
        share: node.share,
        device_time: Duration::from_nanos(node.device_time),
    }
}

fn naming(key: &Key<'_>, title: &str) -> Naming {
    let shown_name = match &*key.domain {
        "" => None,
        domain => title.strip_prefix(&format!("{domain}: ")),
    };
    Naming {
        domain: key.domain.to_string(),
        name: key.name.to_string(),
        shown_name: shown_name.unwrap_or(title).into(),
    }
}

/// Prints the table and the tree, as far as the settings ask for them.
pub fn print(options: &Options, session: &Session, figures: &Figures, now: u64) {
    let request = options.settings.request;
    let text_of = match (request.summary, request.tree) {
        (true, true) => Report::table_and_call_tree,
        (true, false) => Report::table,
        (false, true) => Report::call_tree,
        (false, false) => return,
    };
    let report = figures.report();
    let (title, time) = (process_title(), Time(now.saturating_sub(session.began)));
    let mut text = format!("gpu-annotate: summary of {}, {time}", Escaped(&title, 200));
    if report.threads > 1 {
        text += &format!(" (times are added up over {} threads)", report.threads);
    }
    text += &format!("\n{}\n", text_of(&report));
    text += &hooks::MEMORY_REPORT.call();
    if let Some(line) = options.settings.unmatched_rules() {
        text += &format!("{line}\n");
    }
    message::print(&text);
}
