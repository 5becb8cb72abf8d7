//! The result of the launch join for one process.

use super::scopes::{HostThread, OUTSIDE, ScopeId, Scopes};
use crate::model::Device;
use gpu_annotate_trace::{DeviceMemory, Expects, Key, WorkKind};
use std::sync::Arc;

/// One process's ranges, launches, device work and CUDA calls. All `u32`s are indices into its lists.
#[derive(Default)]
pub struct Joined {
    /// The rows' keys.
    pub keys: Vec<Key<'static>>,
    pub scopes: Scopes,
    /// By scope, the hash of the call's formatted name. It is kept only for `diff`, and may be short.
    pub name_hashes: Vec<Option<u64>>,
    /// For each field of `--rate`, the calls that have it and were recorded whole.
    pub scopes_with_field: Vec<Vec<ScopeId>>,
    pub threads: Vec<HostThread>,
    pub devices: Vec<Device>,
    pub queues: Vec<Queue>,
    pub kernels: Vec<Kernel>,
    /// The names of kernels and of CUDA's functions.
    pub names: Vec<Arc<str>>,
    pub launches: Vec<Launch>,
    /// The work with valid times, sorted by queue and then by begin.
    pub work: Vec<Work>,
    /// The work with zero, reversed or impossible times.
    pub invalid_work: Vec<Work>,
    /// The captured ranges' shares of the replays that were timed whole.
    pub estimates: Vec<Estimate>,
    /// Sorted by begin.
    pub calls: Vec<Call>,
    /// Sorted by begin.
    pub waits: Vec<Wait>,
    /// Sorted by time.
    pub memory: Vec<MemoryChange>,
    /// The times at which recording resumed after a pause or a gap, sorted.
    pub resumed: Vec<u64>,
    /// The end of the warm-up that `--skip` leaves out, or 0.
    pub since: u64,
    /// How many replayed nodes have no known capture.
    pub nodes_without_origin: u64,
    /// The process has start/end ranges, such as those of async functions.
    pub has_async_ranges: bool,
}

pub struct Queue {
    pub title: String,
    pub device: u32,
}

/// What the work of one row of the kernel table has in common.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Kernel {
    pub name: u32,
    pub kind: WorkKind,
    /// The part of the row that `--by` puts it in.
    pub group: String,
}

/// The ranges that pay for a launch or for a piece of work. Each scope's ancestors pay too.
#[derive(Clone, Copy, Default)]
pub struct Payers {
    /// The innermost range, which may be inferred or captured.
    pub scope: ScopeId,
    /// For a helper thread with ranges of its own: the other thread's range that pays as well.
    pub also: ScopeId,
    /// As `scope`, without the inferred ranges.
    pub certain: ScopeId,
}

impl Payers {
    /// The range in the program's main flow: the other thread's, where there are two.
    pub fn phase(&self) -> ScopeId {
        if self.also == OUTSIDE {
            self.scope
        } else {
            self.also
        }
    }

    pub fn is_inferred(&self) -> bool {
        self.scope != self.certain || self.also != OUTSIDE
    }
}

#[derive(Clone, Copy)]
pub struct Launch {
    pub thread: u32,
    pub began: u64,
    pub returned: u64,
    /// When the device got the work, and from which thread. Usually that is the call's return.
    pub handover: (u64, u32),
    pub expects: Expects,
    /// The kernel's name, if the launch knows it.
    pub name: Option<u32>,
    pub payers: Payers,
    /// The recording has work of this launch, valid or not.
    pub has_work: bool,
    /// The call returned an error, so no work is expected.
    pub has_failed: bool,
    /// For a replay that was timed whole: the launch whose nodes stand for this one's.
    pub sample: Option<u32>,
}

impl Launch {
    /// Whether work should have followed, and the recording has none.
    pub fn lacks_work(&self) -> bool {
        self.expects != Expects::Any && !self.has_work && !self.has_failed
    }
}

/// One kernel, copy or memset, or one whole replay of a graph.
#[derive(Clone, Copy)]
pub struct Work {
    pub begin: u64,
    pub end: u64,
    /// How much later the work stands here than on its queue's own clock.
    pub shift: i64,
    /// The launch's id in the file.
    pub id: u64,
    /// The executable graph, or 0.
    pub graph: u64,
    /// The captured node, or 0.
    pub node: u64,
    pub launch: Option<u32>,
    pub queue: u32,
    pub kernel: u32,
    pub payers: Payers,
    /// How often the work counts in the kernel table. A sampled node also counts for the whole
    /// replays that it stands for, and those then count 0 times.
    pub weight: u32,
    /// The work's place on the host's clock was guessed.
    pub has_guessed_place: bool,
    /// The work belongs to the warm-up. It keeps its device busy, and is in no other figure.
    pub is_skipped: bool,
}

impl Work {
    pub fn duration(&self) -> u64 {
        self.end - self.begin
    }

    pub fn is_whole_replay(&self) -> bool {
        self.graph != 0 && self.node == 0
    }
}

/// The time that a captured range took in a sample, charged for a replay that was timed whole.
#[derive(Clone, Copy)]
pub struct Estimate {
    pub launch: u32,
    /// The captured range, under the launch's range.
    pub scope: ScopeId,
    pub time: u64,
}

/// A CUDA call that synchronised, failed, was slow or never returned.
#[derive(Clone, Copy)]
pub struct Call {
    pub name: u32,
    pub thread: u32,
    /// The innermost range, which is inferred on a helper thread.
    pub scope: ScopeId,
    pub began: u64,
    pub ended: u64,
    pub is_synchronizing: bool,
    pub is_unfinished: bool,
    /// The id of the work that the call launched, or 0.
    pub launch_id: u64,
    pub error: u32,
}

/// The part of a call in which it waited for the device.
#[derive(Clone, Copy)]
pub struct Wait {
    pub call: Call,
    pub until: u64,
    pub copy: Option<Transfer>,
}

impl Wait {
    pub fn duration(&self) -> u64 {
        self.until.saturating_sub(self.call.began)
    }
}

/// What a copy moved.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub bytes: u64,
    pub is_pageable: bool,
}

/// An allocation or a release of device memory.
#[derive(Clone, Copy)]
pub struct MemoryChange {
    pub time: u64,
    pub device: u32,
    pub change: DeviceMemory,
    pub payers: Payers,
}

impl Joined {
    /// The key of a scope's row, or `None` outside any range.
    pub fn key(&self, scope: ScopeId) -> Option<&Key<'static>> {
        Some(&self.keys[self.scopes.row(scope)? as usize])
    }

    pub fn name(&self, name: u32) -> &str {
        &self.names[name as usize]
    }

    pub fn kernel_name(&self, work: &Work) -> &str {
        self.name(self.kernels[work.kernel as usize].name)
    }

    pub fn launch_of(&self, work: &Work) -> Option<&Launch> {
        Some(&self.launches[work.launch? as usize])
    }

    pub fn device_of(&self, work: &Work) -> u32 {
        self.queues[work.queue as usize].device
    }

    /// The valid work that `--skip` has left in.
    pub fn kept_work(&self) -> impl Iterator<Item = &Work> + Clone {
        self.work.iter().filter(|work| !work.is_skipped)
    }

    /// The waits that `--skip` has left in.
    pub fn kept_waits(&self) -> &[Wait] {
        &self.waits[self
            .waits
            .partition_point(|wait| wait.call.began < self.since)..]
    }
}
