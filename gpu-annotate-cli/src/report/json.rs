//! The saved report. It is a stored format: a later version may add keys, and changes none.

use super::ranks::{Ranks, Spread};
use super::text;
use crate::read::{Amount, Deciles, ProcessFacts, Query, Totals, deciles};
use gpu_annotate_trace::{self as figures, Durations, Key, RowKind, WorkKind};
use serde::Serialize;
use std::collections::BTreeMap;

pub const VERSION: u64 = 1;
pub const RANGE: &str = "range";
pub const MARK: &str = "mark";
const OVERLAPPING: &str = "overlapping";
const KERNEL: &str = "kernel";
const COPY: &str = "copy";
const MEMSET: &str = "memset";
pub const KINDS: [&str; 6] = [RANGE, MARK, OVERLAPPING, KERNEL, COPY, MEMSET];

#[derive(Serialize)]
pub struct Document<'a> {
    version: u64,
    by: Vec<String>,
    pub rows: Vec<Row>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tree: Option<Vec<Node>>,
    pub kernels: Vec<Row>,
    queues: Vec<Queue>,
    counters: Vec<Counter>,
    processes: &'a [ProcessFacts],
    caveats: Caveats,
    notes: Vec<String>,
    problems: Vec<&'a str>,
}

#[derive(Serialize)]
pub struct Names {
    pub domain: String,
    pub name: String,
    pub origin: String,
    pub group: String,
    pub title: String,
}

#[derive(Serialize)]
pub struct Row {
    #[serde(flatten)]
    pub names: Names,
    pub kind: &'static str,
    pub calls: u64,
    pub total_ns: u64,
    pub self_ns: u64,
    pub device_ns: u64,
    share: f64,
    pub mean_ns: u64,
    pub min_ns: u64,
    pub median_ns: u64,
    pub p99_ns: u64,
    pub max_ns: u64,
    deciles_ns: Deciles,
    /// Those of each run, if there are several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    runs_deciles_ns: Vec<Deciles>,
    incomplete: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ranks: Option<Spread>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rate: Option<Rate>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Rate {
    pub sum: f64,
    time_ns: u64,
    pub per_second: Option<f64>,
}

#[derive(Serialize)]
pub struct Node {
    #[serde(flatten)]
    pub names: Names,
    pub depth: usize,
    pub parent: Option<usize>,
    pub calls: u64,
    pub total_ns: u64,
    pub self_ns: u64,
    pub device_ns: u64,
    paused_ns: u64,
}

#[derive(Serialize)]
struct Queue {
    name: String,
    calls: u64,
    busy_ns: u64,
    span_ns: u64,
    busy_share: f64,
}

#[derive(Serialize)]
struct Counter {
    #[serde(flatten)]
    names: Names,
    unit: String,
    samples: u64,
    min: f64,
    mean: f64,
    max: f64,
    last: f64,
}

#[derive(Serialize)]
struct Caveats {
    lost: BTreeMap<String, u64>,
    unfinished: u64,
    paused_ns: u64,
    never_finished_work: u64,
    invalid_work: u64,
    estimated_work: u64,
    unattributed_work: u64,
    unattributed_ns: u64,
}

impl<'a> Document<'a> {
    pub fn new(totals: &'a Totals, query: &Query) -> Self {
        let report = totals.sums.figures.report();
        let ranks = Ranks::new(totals, query);
        let row = |row: &figures::Row| Row {
            runs_deciles_ns: totals.runs.of_row(row),
            ranks: ranks.of_row(row),
            rate: totals
                .sums
                .amounts
                .get(&(row.key.clone(), row.kind))
                .map(Rate::from),
            ..Row::from(row)
        };
        let kernel = |kernel: &figures::KernelRow| Row {
            runs_deciles_ns: totals.runs.of_kernel(kernel),
            ranks: ranks.of_kernel(kernel),
            rate: totals.sums.device_amounts.get(&kernel.name).map(Rate::from),
            ..Row::from(kernel)
        };
        Self {
            version: VERSION,
            by: query.by.iter().map(ToString::to_string).collect(),
            rows: report.rows.iter().map(row).collect(),
            tree: query
                .tree
                .then(|| report.tree.iter().map(Node::from).collect()),
            kernels: report.kernels.iter().map(kernel).collect(),
            queues: report.queues.iter().map(Queue::from).collect(),
            counters: report.counters.iter().map(Counter::from).collect(),
            processes: &totals.processes,
            caveats: Caveats::from(&report.caveats),
            notes: text::notes(totals, &report),
            problems: totals
                .problems
                .iter()
                .map(|problem| &*problem.message)
                .collect(),
        }
    }

    /// JSON may hold raw characters that steer a terminal; here they are escapes.
    pub fn to_text(&self) -> serde_json::Result<String> {
        let mut text = String::new();
        for c in serde_json::to_string_pretty(self)?.chars() {
            match c {
                '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                    text += &format!("\\u{:04x}", u32::from(c));
                }
                _ => text.push(c),
            }
        }
        Ok(text + "\n")
    }
}

impl Names {
    fn new(key: &Key<'_>, title: &str) -> Self {
        Self {
            domain: key.domain.to_string(),
            name: key.name.to_string(),
            origin: key.origin.to_string(),
            group: key.group.to_string(),
            title: title.into(),
        }
    }
}

impl Row {
    fn new(names: Names, kind: &'static str, durations: &Durations) -> Self {
        Self {
            names,
            kind,
            calls: durations.count(),
            total_ns: durations.sum(),
            self_ns: 0,
            device_ns: 0,
            share: 0.0,
            mean_ns: durations.mean(),
            min_ns: durations.min(),
            median_ns: durations.quantile(0.5),
            p99_ns: durations.quantile(0.99),
            max_ns: durations.max(),
            deciles_ns: deciles(durations),
            runs_deciles_ns: Vec::new(),
            incomplete: false,
            ranks: None,
            rate: None,
        }
    }
}

impl From<&figures::Row> for Row {
    fn from(row: &figures::Row) -> Self {
        let kind = match row.kind {
            RowKind::Nested => RANGE,
            RowKind::Overlapping => OVERLAPPING,
            RowKind::Mark => MARK,
        };
        Self {
            calls: row.calls,
            total_ns: row.total,
            self_ns: row.self_time,
            device_ns: row.device_time,
            share: row.share,
            incomplete: row.is_incomplete,
            ..Self::new(Names::new(&row.key, &row.title), kind, &row.durations)
        }
    }
}

impl From<&figures::KernelRow> for Row {
    fn from(kernel: &figures::KernelRow) -> Self {
        let kind = match kernel.kind {
            WorkKind::Kernel => KERNEL,
            WorkKind::Copy => COPY,
            WorkKind::Memset => MEMSET,
        };
        let key = Key {
            name: kernel.name.as_str().into(),
            ..Key::default()
        };
        Self::new(Names::new(&key, &kernel.name), kind, &kernel.durations)
    }
}

impl From<&Amount> for Rate {
    fn from(amount: &Amount) -> Self {
        Self {
            sum: amount.sum,
            time_ns: amount.time,
            per_second: amount.per_second(),
        }
    }
}

impl From<&figures::Node> for Node {
    fn from(node: &figures::Node) -> Self {
        Self {
            names: Names::new(&node.key, &node.title),
            depth: node.depth,
            parent: node.parent,
            calls: node.calls,
            total_ns: node.total,
            self_ns: node.self_time,
            device_ns: node.device_time,
            paused_ns: node.paused,
        }
    }
}

impl From<&figures::QueueRow> for Queue {
    fn from(queue: &figures::QueueRow) -> Self {
        Self {
            name: queue.title.clone(),
            calls: queue.calls,
            busy_ns: queue.busy,
            span_ns: queue.span,
            busy_share: queue.busy as f64 / queue.span.max(1) as f64,
        }
    }
}

impl From<&figures::CounterRow> for Counter {
    fn from(counter: &figures::CounterRow) -> Self {
        Self {
            names: Names::new(&counter.key, &counter.title),
            unit: counter.unit.clone(),
            samples: counter.count,
            min: counter.min,
            mean: counter.mean,
            max: counter.max,
            last: counter.last,
        }
    }
}

impl From<&figures::Caveats> for Caveats {
    fn from(caveats: &figures::Caveats) -> Self {
        Self {
            lost: caveats.lost.clone(),
            unfinished: caveats.unfinished,
            paused_ns: caveats.paused,
            never_finished_work: caveats.never_finished + caveats.forgotten,
            invalid_work: caveats.invalid,
            estimated_work: caveats.estimated,
            unattributed_work: caveats.unattributed,
            unattributed_ns: caveats.unattributed_time,
        }
    }
}
