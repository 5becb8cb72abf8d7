//! Stand-ins for the items of `linux.rs` and `private_thread.rs`, on all other systems.

/// Returns `None`, since only Linux provides these bytes.
pub fn identity_of_exec() -> Option<[u8; 16]> {
    None
}

/// An uninhabited stand-in, since only Linux can give a thread its own descriptor table.
pub enum PrivateThread {}

impl PrivateThread {
    pub fn start() -> Option<Self> {
        None
    }

    pub fn run(&mut self, _job: &mut (dyn FnMut() + Send)) {}
}

/// Returns `false`, since this can only be detected on Linux.
pub fn main_thread_has_exited() -> bool {
    false
}

/// Returns `false`, since this can only be detected on Linux.
pub fn has_other_threads() -> bool {
    false
}

/// Returns `false`. Only on Linux can a child tell that a trace is its parent's.
pub fn has_had_children() -> bool {
    false
}

/// Does nothing, since a trace's modification time is only consulted on Linux.
pub fn touch(_path: &std::path::Path) {}

/// Does nothing, so the recorder's threads are unnamed on this system.
#[cfg(unix)]
pub(super) fn name_this_thread(_name: &std::ffi::CStr) {}
