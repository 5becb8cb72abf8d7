//! Decides whether an existing trace belongs to this run and must be kept, or to an earlier run.

use super::name::OutputSetting;
use crate::os;
use crate::os::procfs::{self, ProcessStatus, START_STEP};
use gpu_annotate_trace::naming::Choice;
use gpu_annotate_trace::{run_marker, run_of};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::time::{Duration, SystemTime};

const VARIABLE: &str = "GPU_ANNOTATE_OUTPUT";
/// An orphaned process does not overwrite a trace written this long before it started. It may have
/// been launched through a chain of other programs, well after its run's last write.
const ORPHAN_GRACE_PERIOD: Duration = Duration::from_secs(60);

/// Identifies a run in the first bytes of a trace. Two ids are of the same run if either hash
/// matches.
#[derive(Clone, Copy)]
pub struct RunId {
    /// A hash of the oldest ancestor process that had the same `GPU_ANNOTATE_OUTPUT`.
    origin: u32,
    /// A hash that forked children share with their parent. It covers daemons, which have no
    /// ancestors.
    family: u32,
    /// The ancestor that `origin` was computed from. `None` in an id that was read from a file.
    ancestor: Option<ProcessStatus>,
}

impl RunId {
    /// Returns the id for the file that `GPU_ANNOTATE_OUTPUT` names, which this run's processes
    /// share.
    pub fn inherited() -> Self {
        let value = std::env::var_os(VARIABLE);
        let ancestor = value.and_then(|value| procfs::origin_of_setting(VARIABLE, &value));
        let hash =
            |origin: ProcessStatus| short_hash((origin.pid, origin.started, os::host_name()));
        let own = Self::unique();
        Self {
            origin: ancestor.map_or(own.origin, hash),
            family: os::identity_of_exec().map_or(own.family, short_hash),
            ancestor,
        }
    }

    /// Returns an id that no other process shares.
    pub fn unique() -> Self {
        let hash = short_hash((std::process::id(), SystemTime::now()));
        Self {
            origin: hash,
            family: hash,
            ancestor: None,
        }
    }

    /// Reads the id from the first bytes of a file, or returns `None` if the file is not a trace.
    pub fn of_file(start: &[u8]) -> Option<Self> {
        run_of(start).map(|number| Self {
            origin: (number >> 32) as u32,
            family: number as u32,
            ancestor: None,
        })
    }

    /// Returns the bytes that a trace file starts with, which hold this id.
    pub fn marker(self) -> Vec<u8> {
        run_marker(u64::from(self.origin) << 32 | u64::from(self.family))
    }

    pub fn is_same_run(self, other: Self) -> bool {
        self.origin == other.origin || self.family == other.family
    }

    /// Returns whether this run had already begun when a file was last written. Such a file is kept
    /// even if its id differs, because an orphaned process cannot look up its former ancestors.
    pub fn was_alive_at(self, written: SystemTime) -> bool {
        let known = self.ancestor.filter(|ancestor| !ancestor.started.is_zero());
        let (Some(ancestor), Ok(file_age)) = (known, written.elapsed()) else {
            return false;
        };
        let now = Duration::from_nanos(os::monotonic_ns());
        let age = now.saturating_sub(ancestor.started + START_STEP);
        file_age <= age || (file_age <= age + ORPHAN_GRACE_PERIOD && ancestor.is_adopted())
    }
}

/// Updates a finished trace's modification time, so that it is clearly later than the start of any
/// child process. Both times are coarse, and a child would otherwise overwrite the file.
pub fn date_after_children(place: &OutputSetting, path: &Path) {
    let is_claimed = |choice: Choice| choice.may_replace && choice.path == path;
    if os::has_had_children() && is_claimed(place.choose()) {
        std::thread::sleep(START_STEP * 5 / 2);
        os::touch(path);
    }
}

fn short_hash(value: impl Hash) -> u32 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish() as u32
}
