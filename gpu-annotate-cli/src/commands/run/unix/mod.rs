//! Starting the command such that it behaves as it would alone.

mod child;
mod handover;
mod inherited;
mod relay;

pub use child::command;
pub use handover::{Handover, become_command};
pub use relay::{Relay, end_like};

use rustix::fs::{FlockOperation, flock};
use std::fs::File;

/// A write beyond `ulimit -f` then fails, as on a full disk.
pub fn survive_file_size_limit() {
    // SAFETY: takes plain numbers.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

/// A recorder holds this lock for as long as its process lives. Where locks do not work, none does.
pub fn try_lock(file: &File) -> bool {
    flock(file, FlockOperation::NonBlockingLockExclusive) != Err(rustix::io::Errno::WOULDBLOCK)
}

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into()
}
