//! The ids by which a reader knows which files belong to one process.

use crate::os::{self, procfs::ProcessStatus};
use std::hash::{BuildHasher, RandomState};

const FNV_PRIME: u64 = 0x100_0000_01b3;

#[derive(Clone, Copy)]
pub struct Identity {
    /// An id of the process. All copies of this crate in it get the same one, where the system
    /// allows that.
    pub process: u64,
    /// An id of this copy of the crate.
    pub copy: u64,
}

impl Identity {
    pub fn new(status: Option<ProcessStatus>) -> Self {
        // A forked child inherits the hasher's keys, but not the id and the time.
        let copy = RandomState::new().hash_one((std::process::id(), os::monotonic_ns()));
        let process = status.zip(os::identity_of_exec()).map(|(status, exec)| {
            // Copies may have been built by different compilers, so this uses FNV-1a and not the
            // standard library's hasher.
            let parts = [
                u128::from_le_bytes(exec),
                status.pid.into(),
                status.started.as_millis(),
            ];
            let bytes = parts.into_iter().flat_map(u128::to_le_bytes);
            bytes.fold(0u64, |hash, byte| {
                (hash ^ u64::from(byte)).wrapping_mul(FNV_PRIME)
            })
        });
        Self {
            process: process.unwrap_or(copy),
            copy,
        }
    }
}
