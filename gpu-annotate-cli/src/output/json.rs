//! The saved report. It is a stored format: a later version may add keys, and changes none.

use super::json_device::DeviceKeys;
use super::ranks::{Ranks, Spread};
use super::samples::{Deciles, ForDiff, RunFigures, Samples, deciles};
use super::titles::Titles;
use super::{memory, rates, slowest, steps, text};
use crate::analysis::Answers;
use crate::analysis::device::allocations::RowMemory;
use crate::analysis::gaps::DeviceTimes;
use crate::analysis::idle::HostTimes;
use crate::analysis::memory::Usage;
use crate::analysis::query::Query;
use crate::analysis::rates::{Amount, Rate};
use crate::analysis::steps::Series;
use crate::model::ProcessInfo;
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
    #[serde(skip_serializing_if = "Option::is_none")]
    skip: Option<String>,
    #[serde(flatten)]
    device_keys: DeviceKeys,
    pub rows: Vec<Row>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tree: Option<Vec<Node>>,
    pub kernels: Vec<Row>,
    queues: Vec<Queue>,
    counters: Vec<Counter>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    memory: Vec<Usage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub devices: Option<Vec<&'a DeviceTimes>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outside_ranges: Option<HostTimes>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slowest: Option<Vec<slowest::SavedCall>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steps: Option<steps::Saved<'a>>,
    processes: &'a [ProcessInfo],
    #[serde(flatten)]
    run_figures: RunFigures,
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
    /// The calls that were not recorded whole. They count in totals, but in no mean or percentile.
    cut_calls: u64,
    pub total_ns: u64,
    pub self_ns: u64,
    #[serde(flatten)]
    pub device: DeviceTime,
    share: f64,
    pub mean_ns: u64,
    pub min_ns: u64,
    pub median_ns: u64,
    pub p99_ns: u64,
    pub max_ns: u64,
    deciles_ns: Deciles,
    #[serde(flatten)]
    for_diff: ForDiff,
    incomplete: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ranks: Option<Spread>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rate: Option<rates::Saved>,
    /// The rate of each field. `rate` repeats that of the first field.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub rates: BTreeMap<String, rates::Saved>,
    #[serde(flatten)]
    pub idle: Option<HostTimes>,
    #[serde(flatten)]
    pub memory: Option<RowMemory>,
    #[serde(skip_serializing_if = "Option::is_none")]
    imbalance_ns: Option<u64>,
}

/// The device time of a row or of a call path, and how certain it is.
#[derive(Default, Serialize)]
pub struct DeviceTime {
    pub device_ns: u64,
    /// The part of `device_ns` that is inferred.
    pub inferred_device_ns: u64,
    /// `device_ns`, or a kernel's figures, are scaled up from sampled replays of a graph.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub estimated: bool,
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
    #[serde(flatten)]
    pub device: DeviceTime,
    paused_ns: u64,
}

#[derive(Serialize)]
struct Queue {
    name: String,
    group: String,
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
    pub fn new(answers: &'a Answers, query: &Query) -> Self {
        let Answers {
            totals,
            report,
            idle,
            steps,
            ..
        } = answers;
        let titles = Titles::new(report);
        let ranks = Ranks::new(totals, query);
        let samples = Samples::new(&totals.runs, report);
        let row = |row: &figures::Row| Row {
            for_diff: samples.of(&(row.key.clone(), Some(row.kind))),
            ranks: ranks.of_row(row),
            idle: idle.as_ref().map(|idle| idle.of_row(row)),
            memory: (!answers.cuda_memory.is_empty()).then(|| {
                let own = answers
                    .row_memory
                    .get(&row.key)
                    .filter(|_| row.kind == RowKind::Nested);
                own.copied().unwrap_or_default()
            }),
            imbalance_ns: steps
                .as_ref()
                .map(|all| all.of_row(row).map_or(0, Series::imbalance)),
            ..Row::from(row).with_rates(answers, |rate| rate.of_row(row))
        };
        let kernel = |kernel: &figures::KernelRow| Row {
            for_diff: samples.of(&(kernel.key().to_static(), None)),
            ranks: ranks.of_kernel(kernel),
            ..Row::from(kernel).with_rates(answers, |rate| rate.of_kernel(kernel))
        };
        Self {
            version: VERSION,
            by: query.by.iter().map(ToString::to_string).collect(),
            skip: query.skip.as_ref().map(ToString::to_string),
            device_keys: DeviceKeys::new(answers, &titles),
            rows: report.rows.iter().map(row).collect(),
            tree: query
                .tree
                .then(|| report.tree.iter().map(Node::from).collect()),
            kernels: report.kernels.iter().map(kernel).collect(),
            queues: report.queues.iter().map(Queue::from).collect(),
            counters: report.counters.iter().map(Counter::from).collect(),
            memory: [
                memory::cuda_usages(answers, &titles),
                answers.tracked_memory.clone(),
            ]
            .concat(),
            devices: idle
                .as_ref()
                .map(|_| answers.devices.iter().map(|device| &device.times).collect()),
            outside_ranges: idle.as_ref().map(|idle| idle.outside_ranges()),
            slowest: (answers.slowest.as_ref()).map(|calls| slowest::saved(calls, &titles)),
            steps: steps.as_ref().map(|all| steps::Saved::new(all, report)),
            processes: &totals.processes,
            run_figures: RunFigures::new(&totals.processes),
            caveats: Caveats::from(&report.caveats),
            notes: text::notes(answers),
            problems: totals
                .problems
                .iter()
                .map(|problem| &*problem.message)
                .collect(),
        }
    }

    pub fn to_text(&self) -> serde_json::Result<String> {
        to_text(self)
    }
}

/// Pretty-prints JSON, and escapes the characters that could control a terminal.
pub fn to_text(value: &impl Serialize) -> serde_json::Result<String> {
    let mut text = String::new();
    for c in serde_json::to_string_pretty(value)?.chars() {
        match c {
            '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                text += &format!("\\u{:04x}", u32::from(c));
            }
            _ => text.push(c),
        }
    }
    Ok(text + "\n")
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
            cut_calls: durations.calls() - durations.count(),
            total_ns: durations.sum(),
            self_ns: 0,
            device: DeviceTime::default(),
            share: 0.0,
            mean_ns: durations.mean(),
            min_ns: durations.min(),
            median_ns: durations.quantile(0.5),
            p99_ns: durations.quantile(0.99),
            max_ns: durations.max(),
            deciles_ns: deciles(durations),
            for_diff: ForDiff::default(),
            incomplete: false,
            ranks: None,
            rate: None,
            rates: BTreeMap::new(),
            idle: None,
            memory: None,
            imbalance_ns: None,
        }
    }

    fn with_rates(mut self, answers: &Answers, own: impl Fn(&Rate) -> Option<Amount>) -> Self {
        let with_field = |rate: &Rate| Some((rate.field.clone(), own(rate)?.into()));
        self.rates = answers.rates.iter().filter_map(with_field).collect();
        self.rate = answers.rates.first().and_then(&own).map(Into::into);
        self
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
            device: DeviceTime {
                device_ns: row.device_time,
                inferred_device_ns: row.inferred_device_time,
                estimated: row.is_device_time_estimate,
            },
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
        let key = kernel.key();
        Self {
            device: DeviceTime {
                estimated: kernel.is_estimate,
                ..DeviceTime::default()
            },
            ..Self::new(Names::new(&key, &key.title()), kind, &kernel.durations)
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
            device: DeviceTime {
                device_ns: node.device_time,
                inferred_device_ns: node.inferred_device_time,
                estimated: node.is_device_time_estimate,
            },
            paused_ns: node.paused,
        }
    }
}

impl From<&figures::QueueRow> for Queue {
    fn from(queue: &figures::QueueRow) -> Self {
        Self {
            name: queue.title.clone(),
            group: queue.group.clone(),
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
