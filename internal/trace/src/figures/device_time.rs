//! The device time of a row or of a branch of the call tree.

/// The time in which a device ran some range's work, counted once on each queue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DeviceTime {
    /// All of that time.
    pub total: u64,
    /// The part that a helper thread launched, and that is charged to the range by inference.
    pub inferred: u64,
    /// Some of the time is scaled up from sampled replays of a graph.
    pub is_estimate: bool,
}

impl DeviceTime {
    /// Adds the time of other queues or processes.
    pub fn add(&mut self, other: Self) {
        self.total = self.total.saturating_add(other.total);
        self.inferred = self.inferred.saturating_add(other.inferred);
        self.is_estimate |= other.is_estimate;
    }
}
