//! Decides whether a CUDA call waited for the device, and for how long.
//!
//! Only synchronising calls are known by name. Any other call is judged by what the device did
//! meanwhile, since a copy, a release or a launch blocks only in some circumstances.

use crate::event::ApiCall;

/// A call that does not synchronise must take longer than this to count as a wait.
pub const SLOW_CALL_NS: u64 = 50_000;
/// With this many unfinished launches, a slow call is taken to wait for room in the launch queue.
const FULL_QUEUE: usize = 500;

/// All work of one launch on one device.
#[derive(Clone, Copy, Debug)]
pub struct LaunchedWork {
    /// When the launch call began.
    pub launched: u64,
    /// When the last of its work ended.
    pub end: u64,
}

/// The copy that a call has launched itself.
#[derive(Clone, Copy, Debug)]
pub struct OwnCopy {
    /// When the device began the copy.
    pub begin: u64,
    /// When the device finished it.
    pub end: u64,
    /// One side of the copy is pageable host memory.
    pub is_pageable: bool,
}

/// The work that one process has launched on one device, indexed by time.
#[derive(Clone, Debug, Default)]
pub struct Backlog {
    /// Sorted by `launched`. Each `end` is the latest of that launch and all earlier ones.
    launches: Vec<LaunchedWork>,
    /// The launches' own ends, sorted.
    ends: Vec<u64>,
}

impl Backlog {
    /// Indexes launches that come in any order.
    pub fn new(mut launches: Vec<LaunchedWork>) -> Self {
        let mut ends: Vec<_> = launches.iter().map(|launch| launch.end).collect();
        ends.sort_unstable();
        launches.sort_unstable_by_key(|launch| launch.launched);
        let mut latest = 0;
        for launch in &mut launches {
            latest = launch.end.max(latest);
            launch.end = latest;
        }
        Self { launches, ends }
    }

    /// When a slow call stopped waiting for the work that was launched before it, if it waited.
    fn wait_end(&self, call: &ApiCall<'_>) -> Option<u64> {
        let earlier = self
            .launches
            .partition_point(|launch| launch.launched < call.begin);
        let drained = self.launches[..earlier].last()?.end;
        if call.begin < drained && drained <= call.end {
            return Some(drained);
        }
        let finished = self.ends.partition_point(|end| *end <= call.begin);
        (earlier.saturating_sub(finished) >= FULL_QUEUE).then_some(call.end)
    }
}

/// When the wait ended that began with this call, or `None` if the call did not wait.
///
/// `backlogs` has the device that the call launched work on, or else all devices of its process.
pub fn wait_end<'a>(
    call: &ApiCall<'_>,
    backlogs: impl IntoIterator<Item = &'a Backlog>,
    copy: Option<OwnCopy>,
) -> Option<u64> {
    if call.is_synchronizing {
        return Some(call.end);
    }
    if call.end.saturating_sub(call.begin) <= SLOW_CALL_NS {
        return None;
    }
    let for_earlier_work = backlogs
        .into_iter()
        .filter_map(|backlog| backlog.wait_end(call));
    // An upload from pageable memory returns once its last part is staged, just before it ends.
    let blocks = |copy: &OwnCopy| copy.end <= call.end || copy.is_pageable && copy.begin < call.end;
    let for_itself = copy.filter(blocks).map(|copy| copy.end.min(call.end));
    for_earlier_work
        .chain(for_itself)
        .max()
        .filter(|end| *end > call.begin)
}
