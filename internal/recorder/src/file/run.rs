//! Telling the file of another process of this run, which must stay, from that of an earlier run.

use super::name::Place;
use crate::os;
use crate::os::procfs::{self, ProcessStatus, START_STEP};
use gpu_annotate_trace::naming::Choice;
use gpu_annotate_trace::{run_marker, run_of};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::time::{Duration, SystemTime};

const VARIABLE: &str = "GPU_ANNOTATE_OUTPUT";
/// An orphan may have been started by way of other programs, so long after the last write of its run.
const ORPHANS_DELAY: Duration = Duration::from_secs(60);

/// Two processes are of one run if either half agrees.
#[derive(Clone, Copy)]
pub struct RunId {
    /// Of the oldest ancestor that had the setting.
    origin: u32,
    /// Shared by forks, since a daemon has no ancestors left to ask.
    family: u32,
    /// That ancestor, for a file of this process's.
    ancestor: Option<ProcessStatus>,
}

impl RunId {
    /// For the file that the setting names.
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

    pub fn unique() -> Self {
        let hash = short_hash((std::process::id(), SystemTime::now()));
        Self {
            origin: hash,
            family: hash,
            ancestor: None,
        }
    }

    /// `None` if the file that starts with these bytes is no trace.
    pub fn of_file(start: &[u8]) -> Option<Self> {
        run_of(start).map(|number| Self {
            origin: (number >> 32) as u32,
            family: number as u32,
            ancestor: None,
        })
    }

    /// The first bytes of the file.
    pub fn marker(self) -> Vec<u8> {
        run_marker(u64::from(self.origin) << 32 | u64::from(self.family))
    }

    pub fn is_same_run(self, other: Self) -> bool {
        self.origin == other.origin || self.family == other.family
    }

    /// Whether this run had begun when a file was last written. That file is no earlier run's, though
    /// its process may be gone: the ancestors of an orphan cannot be asked.
    pub fn was_alive_at(self, written: SystemTime) -> bool {
        let known = self.ancestor.filter(|ancestor| !ancestor.started.is_zero());
        let (Some(ancestor), Ok(file_age)) = (known, written.elapsed()) else {
            return false;
        };
        let now = Duration::from_nanos(os::monotonic_ns());
        let age = now.saturating_sub(ancestor.started + START_STEP);
        file_age <= age || (file_age <= age + ORPHANS_DELAY && ancestor.is_adopted())
    }
}

/// For the run's file, once it is complete. Starts and writes are dated coarsely, and a child that
/// would replace the file must be able to tell that it is older than the last write.
pub fn outlast_the_start_of_children(place: &Place, path: &Path) {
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
