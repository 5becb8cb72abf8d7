//! The global ids of an export. From the lowest bits up, one holds a thread, a process and a machine.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

const ID_BITS: u32 = 24;
const ID_MASK: i64 = (1 << ID_BITS) - 1;

/// A process of a session: a global id without its thread.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProcessKey(i64);

impl ProcessKey {
    /// The process of a `globalTid` or a `globalPid`.
    #[inline]
    pub fn of(global_id: i64) -> Self {
        Self(global_id >> ID_BITS)
    }

    /// The operating system's process id.
    pub fn pid(self) -> u32 {
        (self.0 & ID_MASK) as u32
    }

    /// The session's number for the machine that ran the process.
    pub fn machine(self) -> i64 {
        self.0 >> ID_BITS
    }

    /// The `globalTid` of one of the process's threads.
    pub fn global_tid(self, tid: u32) -> i64 {
        self.0 << ID_BITS | i64::from(tid)
    }
}

/// The operating system's thread id in a `globalTid`.
#[inline]
pub fn tid_of(global_id: i64) -> u32 {
    (global_id & ID_MASK) as u32
}

/// Makes an id that is the same in every run of the command.
pub fn stable_hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}
