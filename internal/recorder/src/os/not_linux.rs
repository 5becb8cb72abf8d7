//! For systems other than Linux, what `linux.rs` does there.

/// Only Linux says.
pub fn identity_of_exec() -> Option<[u8; 16]> {
    None
}

/// Only Linux gives a thread descriptors of its own.
pub enum PrivateThread {}

impl PrivateThread {
    pub fn start() -> Option<Self> {
        None
    }

    pub fn run(&mut self, _job: &mut (dyn FnMut() + Send)) {}
}

/// Only Linux says.
pub fn main_thread_has_exited() -> bool {
    false
}

/// Only Linux says.
pub fn has_other_threads() -> bool {
    false
}

/// Only Linux tells a child that it was one.
pub fn has_had_children() -> bool {
    false
}

/// Only Linux has a use for it.
pub fn touch(_path: &std::path::Path) {}

/// Threads stay without a name here.
#[cfg(unix)]
pub(super) fn name_this_thread(_name: &std::ffi::CStr) {}
