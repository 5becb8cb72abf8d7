//! The figures as plain data. All times are nanoseconds, and no text is escaped.

use crate::event::WorkKind;
use crate::figures::{Caveats, Durations, Key};

/// All figures, in the order in which they are shown.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// By kind, and then longest total first. Groups that differ only in numbers stay together.
    pub rows: Vec<Row>,
    /// As `rows`, with all origins of a name in one row, in which time inside the name counts once.
    /// Start/end ranges join the push/pop ranges of their name, if there are any.
    pub names: Vec<Row>,
    /// Depth first, with siblings in the order of rows.
    pub tree: Vec<Node>,
    /// By name.
    pub counters: Vec<CounterRow>,
    /// Longest total first.
    pub kernels: Vec<KernelRow>,
    /// By title.
    pub queues: Vec<QueueRow>,
    /// CUDA's waits, failed calls and allocations. Only the summary inside a process has them here.
    pub cuda: CudaRows,
    /// How many threads' push/pop ranges are added up.
    pub threads: u64,
    /// What was lost, left out or guessed.
    pub caveats: Caveats,
}

/// What a row counts.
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

/// The events of one key and kind.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row {
    /// What they have in common.
    pub key: Key<'static>,
    /// The domain, the name, as much of the origin as tells it from others, and the group.
    pub title: String,
    /// What they are.
    pub kind: RowKind,
    /// How many have ended.
    pub calls: u64,
    /// Their durations added up, leaving out push/pop ranges that are inside another of this row.
    pub total: u64,
    /// The time in which one of them was its thread's innermost range, without pauses.
    pub self_time: u64,
    /// Its part of all rows' self time, from 0 to 1.
    pub share: f64,
    /// The time in which work ran that was launched inside them, counted once on each queue.
    pub device_time: u64,
    /// The part of `device_time` that helper threads launched, and that is charged by inference.
    pub inferred_device_time: u64,
    /// Some of `device_time` is scaled up from sampled replays of a graph.
    pub is_device_time_estimate: bool,
    /// The mean duration. Like all that follow, it is of the whole calls alone, or else 0.
    pub mean: u64,
    /// The shortest.
    pub min: u64,
    /// The median, to within 2%.
    pub median: u64,
    /// The 99th percentile, to within 2%.
    pub p99: u64,
    /// The longest.
    pub max: u64,
    /// For other quantiles.
    pub durations: Durations,
    /// More of its events may be counted among the other names.
    pub is_incomplete: bool,
}

/// One call path. A range inside another of its row is folded into that one's node.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    /// Its row's key.
    pub key: Key<'static>,
    /// Its row's title.
    pub title: String,
    /// 0 for an outermost range.
    pub depth: usize,
    /// An index into the tree.
    pub parent: Option<usize>,
    /// How many have ended.
    pub calls: u64,
    /// Its self time, its paused time and its children's totals.
    pub total: u64,
    /// The time in which it was innermost, without pauses.
    pub self_time: u64,
    /// The pauses in which it was innermost.
    pub paused: u64,
    /// As a row's, of the work that was launched in it and below it.
    pub device_time: u64,
    /// The part of `device_time` that helper threads launched, and that is charged by inference.
    pub inferred_device_time: u64,
    /// Some of `device_time` is scaled up from sampled replays of a graph.
    pub is_device_time_estimate: bool,
    /// Its part of its parent's total, or of all outermost ranges', from 0 to 1.
    pub share: f64,
}

/// One counter. Samples that are NaN are only counted.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CounterRow {
    /// Its domain and name.
    pub key: Key<'static>,
    /// Those as one text.
    pub title: String,
    /// Its unit, or nothing.
    pub unit: String,
    /// How many samples there were.
    pub count: u64,
    /// The lowest.
    pub min: f64,
    /// The samples' mean, whatever the time between them.
    pub mean: f64,
    /// The highest.
    pub max: f64,
    /// The latest.
    pub last: f64,
}

/// The valid device work of one name and kind.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct KernelRow {
    /// Its name.
    pub name: String,
    /// As a [`Key`]'s.
    pub group: String,
    /// What it is.
    pub kind: WorkKind,
    /// How often it ran.
    pub calls: u64,
    /// Its durations, added up.
    pub total: u64,
    /// Those of single calls.
    pub durations: Durations,
    /// Some of the calls are scaled up from sampled replays of a graph.
    pub is_estimate: bool,
}

impl KernelRow {
    /// Its name and group, as a row would have them.
    pub fn key(&self) -> Key<'_> {
        Key {
            name: self.name.as_str().into(),
            group: self.group.as_str().into(),
            ..Key::default()
        }
    }
}

/// The device queues of one title.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct QueueRow {
    /// Their title.
    pub title: String,
    /// As a [`Key`]'s.
    pub group: String,
    /// How many there are, in all processes.
    pub count: u64,
    /// How many valid pieces of work they ran.
    pub calls: u64,
    /// The time in which each ran anything, added up.
    pub busy: u64,
    /// The time from each one's first work to the end of its last, added up.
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
