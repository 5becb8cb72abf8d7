//! The figures as plain data. All times are nanoseconds, and no text is escaped.

use crate::event::WorkKind;
use crate::figures::{Caveats, Durations, Key};

/// All figures, in the order in which they are shown.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// The rows, by kind and then longest total first. Groups that differ only in numbers stay
    /// together.
    pub rows: Vec<Row>,
    /// As `rows`, but with one row for all origins of a name, in which recursion counts once.
    /// Start/end ranges join the push/pop ranges of their name, if there are any.
    pub names: Vec<Row>,
    /// The call tree in depth-first order, with siblings in the order of rows.
    pub tree: Vec<Node>,
    /// The counters, sorted by name.
    pub counters: Vec<CounterRow>,
    /// The device work by name, longest total first.
    pub kernels: Vec<KernelRow>,
    /// The device queues, sorted by title.
    pub queues: Vec<QueueRow>,
    /// CUDA's waits, failed calls and allocations. Only the summary inside a process has them here.
    pub cuda: CudaRows,
    /// How many threads' push/pop ranges are added up.
    pub threads: u64,
    /// What the figures have lost, left out or estimated.
    pub caveats: Caveats,
}

/// The kind of event that a row counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RowKind {
    /// Push/pop ranges, which divide up their thread's time.
    #[default]
    Nested,
    /// Marks, which have calls and no times.
    Mark,
    /// Start/end ranges, which belong to no thread and have no self time.
    Overlapping,
}

/// The statistics of the events with one key and kind.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row {
    /// The key that the row's events share.
    pub key: Key<'static>,
    /// The text that names the row: its domain, its name, as much of its origin as makes it unique,
    /// and its group.
    pub title: String,
    /// The kind of the row's events.
    pub kind: RowKind,
    /// How many of the row's ranges have ended, or how many marks it has.
    pub calls: u64,
    /// The sum of the durations, without those of recursive push/pop ranges.
    pub total: u64,
    /// The time in which one of the row's ranges was the innermost on its thread, without pauses.
    pub self_time: u64,
    /// The row's share of all rows' self time, from 0 to 1.
    pub share: f64,
    /// The time in which a device ran work that was launched inside the row's ranges, counted once
    /// on each queue.
    pub device_time: u64,
    /// The part of `device_time` that helper threads launched, and that is charged by inference.
    pub inferred_device_time: u64,
    /// Some of `device_time` is scaled up from sampled replays of a graph.
    pub is_device_time_estimate: bool,
    /// The mean duration of the whole calls, or 0 if there are none.
    pub mean: u64,
    /// The duration of the shortest whole call.
    pub min: u64,
    /// The median duration of the whole calls, to within 2%.
    pub median: u64,
    /// The 99th percentile of the whole calls' durations, to within 2%.
    pub p99: u64,
    /// The duration of the longest whole call.
    pub max: u64,
    /// The histogram of the durations, for other quantiles.
    pub durations: Durations,
    /// Whether more of the row's events may have been counted among the other names.
    pub is_incomplete: bool,
}

/// One call path in the tree. A recursive call is folded into the node of its outermost call.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    /// The key of the node's row.
    pub key: Key<'static>,
    /// The title of the node's row.
    pub title: String,
    /// The node's depth, which is 0 for an outermost range.
    pub depth: usize,
    /// The index of the node's parent in the tree.
    pub parent: Option<usize>,
    /// How many calls on this path have ended.
    pub calls: u64,
    /// The sum of the node's self time, its paused time and its children's totals.
    pub total: u64,
    /// The time in which the node's range was the innermost, without pauses.
    pub self_time: u64,
    /// The paused time in which the node's range was the innermost.
    pub paused: u64,
    /// The device time of the work that was launched in this node and below it.
    pub device_time: u64,
    /// The part of `device_time` that helper threads launched, and that is charged by inference.
    pub inferred_device_time: u64,
    /// Some of `device_time` is scaled up from sampled replays of a graph.
    pub is_device_time_estimate: bool,
    /// The node's share of its parent's total, or of all outermost ranges' total, from 0 to 1.
    pub share: f64,
}

/// The statistics of one counter. Samples that are NaN are only counted.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CounterRow {
    /// The counter's domain and name.
    pub key: Key<'static>,
    /// The counter's domain and name as one text.
    pub title: String,
    /// The counter's unit, which may be empty.
    pub unit: String,
    /// How many samples there were.
    pub count: u64,
    /// The lowest sample.
    pub min: f64,
    /// The mean of the samples, not weighted by time.
    pub mean: f64,
    /// The highest sample.
    pub max: f64,
    /// The latest sample.
    pub last: f64,
}

/// The statistics of the valid device work with one name and kind.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct KernelRow {
    /// The work's full name.
    pub name: String,
    /// The value by which a reader has split the row, as in [`Key::group`].
    pub group: String,
    /// Whether the work is a kernel, a copy or a memset.
    pub kind: WorkKind,
    /// How often the work ran.
    pub calls: u64,
    /// The sum of the work's durations.
    pub total: u64,
    /// The histogram of the single durations.
    pub durations: Durations,
    /// Some of the calls are scaled up from sampled replays of a graph.
    pub is_estimate: bool,
}

impl KernelRow {
    /// The work's name and group as the key of a row.
    pub fn key(&self) -> Key<'_> {
        Key {
            name: self.name.as_str().into(),
            group: self.group.as_str().into(),
            ..Key::default()
        }
    }
}

/// The statistics of the device queues that have one title.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct QueueRow {
    /// The title that the queues share.
    pub title: String,
    /// The value by which a reader has split the row, as in [`Key::group`].
    pub group: String,
    /// How many queues have this title, in all processes.
    pub count: u64,
    /// How many valid pieces of work the queues ran.
    pub calls: u64,
    /// The sum over the queues of the time in which each ran any work.
    pub busy: u64,
    /// The sum over the queues of the time from each one's first work to the end of its last.
    pub span: u64,
}

/// What the summary inside a process knows of CUDA's calls and allocations, largest first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CudaRows {
    /// The calls that waited for the device.
    pub waits: Vec<WaitRow>,
    /// The calls that returned an error.
    pub failures: Vec<FailureRow>,
    /// The ranges that allocated device memory.
    pub allocations: Vec<AllocationRow>,
    /// The devices on which memory was allocated.
    pub peaks: Vec<PeakRow>,
}

/// The waits of one API function in one range.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WaitRow {
    /// The title of the innermost range around the calls.
    pub range: String,
    /// The function's name.
    pub call: String,
    /// How many calls waited.
    pub calls: u64,
    /// How long they waited in all.
    pub total: u64,
    /// How many bytes they copied.
    pub bytes: u64,
}

/// The calls of one API function in one range that returned one error.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FailureRow {
    /// The title of the innermost range around the calls.
    pub range: String,
    /// The function's name.
    pub call: String,
    /// CUDA's error code.
    pub code: u32,
    /// How many calls failed.
    pub count: u64,
}

/// The device memory that was allocated inside one row's ranges.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AllocationRow {
    /// The row's title.
    pub range: String,
    /// How many bytes were allocated.
    pub allocated: u64,
    /// How many of those bytes were never released.
    pub retained: u64,
}

/// The memory that a process has allocated on one device.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PeakRow {
    /// The device's name.
    pub device: String,
    /// The most bytes that were allocated at once.
    pub peak: u64,
    /// How many bytes were never released.
    pub retained: u64,
}
