//! Converts figures into the public `Summary`, and prints them.

use super::session::{Session, process_title};
use crate::options::Options;
use gpu_annotate_core::allocations;
use gpu_annotate_core::message;
use gpu_annotate_trace::text::{Escaped, Time};
use gpu_annotate_trace::{Figures, Key, Node, Report, Row, RowKind};
use gpu_annotate_types::summary::{self, Naming, Parts, Summary, SummaryNode, SummaryRow};
use std::cmp::Reverse;
use std::time::Duration;

pub fn of(figures: &Figures) -> Summary {
    let report = figures.report();
    summary::new(Parts {
        rows: public_rows(&report.rows),
        names: public_rows(&report.names),
        tree: report.tree.iter().map(public_node).collect(),
        table_text: report.table(),
        tree_text: report.call_tree(),
    })
}

/// Converts rows, and sorts them by total time, longest first, with marks at the end.
fn public_rows(rows: &[Row]) -> Vec<SummaryRow> {
    let mut rows: Vec<_> = rows.iter().map(public_row).collect();
    rows.sort_by_key(|row| (row.is_mark, Reverse(row.total)));
    rows
}

fn public_row(row: &Row) -> SummaryRow {
    let mut public = summary::row(naming(&row.key, &row.title));
    public.is_mark = row.kind == RowKind::Mark;
    public.is_overlapping = row.kind == RowKind::Overlapping;
    public.is_incomplete = row.is_incomplete;
    public.calls = row.calls;
    public.total = Duration::from_nanos(row.total);
    public.self_time = Duration::from_nanos(row.self_time);
    public.share = row.share;
    public.device_time = Duration::from_nanos(row.device_time);
    public.mean = Duration::from_nanos(row.mean);
    public.median = Duration::from_nanos(row.median);
    public.p99 = Duration::from_nanos(row.p99);
    public.max = Duration::from_nanos(row.max);
    public
}

fn public_node(node: &Node) -> SummaryNode {
    let mut public = summary::node(naming(&node.key, &node.title), node.parent, node.depth);
    public.calls = node.calls;
    public.total = Duration::from_nanos(node.total);
    public.self_time = Duration::from_nanos(node.self_time);
    public.share = node.share;
    public.device_time = Duration::from_nanos(node.device_time);
    public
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
pub fn print(options: &Options, session: &Session, figures: &Figures) {
    let request = options.settings.request;
    let text_of = match (request.summary, request.tree) {
        (true, true) => Report::table_and_call_tree,
        (true, false) => Report::table,
        (false, true) => Report::call_tree,
        (false, false) => return,
    };
    let report = figures.report();
    let (title, time) = (process_title(), Time(session.age()));
    let mut text = format!("gpu-annotate: summary of {}, {time}", Escaped(&title, 200));
    if report.threads > 1 {
        text += &format!(" (times are added up over {} threads)", report.threads);
    }
    text += &format!("\n{}\n", text_of(&report));
    text += &allocations::report();
    if let Some(line) = options.settings.unmatched_rules() {
        text += &format!("{line}\n");
    }
    message::print(&text);
}
