//! For systems other than Linux, what `linux.rs` does there.

use std::ffi::OsStr;

/// No other kernel says whether the cycle counter can be trusted.
pub fn cycles_are_reliable() -> bool {
    false
}

/// Other processes' environments can be read on Linux only.
pub fn origin_of_setting(_variable: &str, _value: &OsStr) -> Option<(u64, u64)> {
    None
}

/// Only Linux says.
pub fn identity_of_exec() -> Option<[u8; 16]> {
    None
}

/// Only Linux gives a thread descriptors of its own.
pub fn detach_descriptors() -> bool {
    false
}

/// Only Linux says.
pub fn main_thread_has_exited() -> bool {
    false
}

/// Only Linux says.
pub fn has_other_threads() -> bool {
    false
}

/// Only Linux says.
pub fn was_forked() -> bool {
    false
}

/// Threads stay without a name here.
#[cfg(unix)]
pub(super) fn name_this_thread(_name: &std::ffi::CStr) {}
