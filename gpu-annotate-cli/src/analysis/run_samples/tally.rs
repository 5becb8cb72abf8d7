//! What is added up for each row in each process.

use super::batches::Batches;
use crate::analysis::math::add;
use foldhash::{HashMap, HashSet};
use gpu_annotate_trace::{Durations, Key, RowKind};

/// Identifies a row across processes. A kernel has no kind.
pub type RowName = (Key<'static>, Option<RowKind>);

/// The durations of whole calls, as a histogram and in their order.
#[derive(Clone, Default)]
pub struct Timings {
    pub durations: Durations,
    pub batches: Batches,
}

/// Some calls of one row.
#[derive(Clone, Default)]
pub struct CallTally {
    pub timings: Timings,
    /// The number of calls that were cut short, and are not in `timings`.
    pub cut_calls: u64,
    /// The longest time for which a call was open when its process ended.
    pub longest_open: u64,
    /// The timings without waits for the device, if any call waited.
    pub less_waiting: Option<Timings>,
    /// The device time of all calls. A recursion counts once.
    pub device_time: u64,
    pub device: Batches,
    pub latency: Batches,
    /// For a captured range: the calls that had device time, with one for each replay. Otherwise 0.
    pub replayed_calls: u64,
}

/// One row in one process.
#[derive(Default)]
pub struct RowTally {
    pub all: CallTally,
    /// The calls of each formatted name that came more than once, by the name's hash.
    pub members: HashMap<u64, (String, CallTally)>,
}

/// All rows of one process.
#[derive(Default)]
pub struct ProcessTally {
    pub rows: HashMap<RowName, RowTally>,
    /// Each row with each range that was directly around it, or around its launch.
    pub callers: HashSet<(RowName, Option<RowName>)>,
}

impl Timings {
    #[inline]
    pub fn record(&mut self, duration: u64) {
        self.durations.record(duration);
        self.batches.add(1, duration);
    }

    fn merge(&mut self, other: &Self) {
        self.durations.merge(&other.durations);
        self.batches.append(&other.batches);
    }
}

impl CallTally {
    /// The number of calls that share `device_time`.
    pub fn device_calls(&self) -> u64 {
        match self.replayed_calls {
            0 => self.timings.durations.count() + self.cut_calls,
            replayed => replayed,
        }
    }

    /// Adds the calls of another process.
    pub fn merge(&mut self, other: &Self) {
        if self.less_waiting.is_some() || other.less_waiting.is_some() {
            let own = self
                .less_waiting
                .get_or_insert_with(|| self.timings.clone());
            own.merge(other.less_waiting.as_ref().unwrap_or(&other.timings));
        }
        self.timings.merge(&other.timings);
        self.cut_calls += other.cut_calls;
        self.longest_open = self.longest_open.max(other.longest_open);
        add(&mut self.device_time, other.device_time);
        self.device.append(&other.device);
        self.latency.append(&other.latency);
        add(&mut self.replayed_calls, other.replayed_calls);
    }
}
