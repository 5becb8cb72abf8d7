//! The summary's figures of CUDA's calls and allocations. The command computes its own.

use super::key::Key;
use std::collections::BTreeMap;

/// A range is given by its row's key, where `None` stands for no range.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CudaFigures {
    /// The waits, by the innermost range and the API function.
    pub waits: BTreeMap<(Option<Key<'static>>, String), Wait>,
    /// How many calls failed, by the innermost range, the API function and the error code.
    pub failures: BTreeMap<(Option<Key<'static>>, String, u32), u64>,
    /// The device memory that was allocated inside each range.
    pub allocated: BTreeMap<Key<'static>, Allocated>,
    /// Each device's name, the most bytes that it held at once, and the bytes never released.
    pub peaks: Vec<(String, u64, u64)>,
}

/// The calls of one function in one range that waited for the device.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Wait {
    pub calls: u64,
    /// How long they waited.
    pub total: u64,
    /// How many bytes they copied.
    pub bytes: u64,
}

/// The device memory that one range has allocated.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Allocated {
    pub bytes: u64,
    /// How many of those bytes were never released.
    pub retained: u64,
}

impl Wait {
    pub fn add(&mut self, other: &Self) {
        self.calls += other.calls;
        self.total = self.total.saturating_add(other.total);
        self.bytes = self.bytes.saturating_add(other.bytes);
    }
}

impl CudaFigures {
    pub fn merge(&mut self, other: &Self) {
        for (key, wait) in &other.waits {
            self.waits.entry(key.clone()).or_default().add(wait);
        }
        for (key, count) in &other.failures {
            *self.failures.entry(key.clone()).or_default() += count;
        }
        for (key, allocated) in &other.allocated {
            let sum = self.allocated.entry(key.clone()).or_default();
            sum.bytes = sum.bytes.saturating_add(allocated.bytes);
            sum.retained = sum.retained.saturating_add(allocated.retained);
        }
        self.peaks.extend_from_slice(&other.peaks);
    }
}
