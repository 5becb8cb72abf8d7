//! Telling the file of another process of this run, which must stay, from that of an earlier run.

use crate::os;
use gpu_annotate_trace::{run_marker, run_of};
use std::hash::{DefaultHasher, Hash, Hasher};

const VARIABLE: &str = "GPU_ANNOTATE_OUTPUT";

/// Two processes are of one run if either half agrees.
#[derive(Clone, Copy)]
pub struct RunId {
    /// Of the oldest ancestor that had the setting.
    origin: u32,
    /// Shared by forks, since a daemon has no ancestors left to ask.
    family: u32,
}

impl RunId {
    /// For the file that the setting names.
    pub fn inherited() -> Self {
        let value = std::env::var_os(VARIABLE);
        let origin = value.and_then(|value| os::origin_of_setting(VARIABLE, &value));
        let own = Self::unique();
        Self {
            origin: origin.map_or(own.origin, |origin| short_hash((origin, os::host_name()))),
            family: os::identity_of_exec().map_or(own.family, short_hash),
        }
    }

    pub fn unique() -> Self {
        let hash = short_hash((std::process::id(), std::time::SystemTime::now()));
        Self {
            origin: hash,
            family: hash,
        }
    }

    /// `None` if the file that starts with these bytes is no trace.
    pub fn of_file(start: &[u8]) -> Option<Self> {
        run_of(start).map(|number| Self {
            origin: (number >> 32) as u32,
            family: number as u32,
        })
    }

    /// The first bytes of the file.
    pub fn marker(self) -> Vec<u8> {
        run_marker(u64::from(self.origin) << 32 | u64::from(self.family))
    }

    pub fn is_same_run(self, other: Self) -> bool {
        self.origin == other.origin || self.family == other.family
    }
}

fn short_hash(value: impl Hash) -> u32 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish() as u32
}
