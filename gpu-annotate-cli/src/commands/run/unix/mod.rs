//! `run` on Unix: starts the command such that it behaves as it would without us.

mod child;
mod handover;
mod inherited;
mod relay;

pub use child::command;
pub use handover::{Handover, become_command};
pub use relay::{SignalRelay, end_like};

use rustix::fs::{FlockOperation, flock};
use std::fs::File;

/// Makes a write beyond `ulimit -f` fail as on a full disk, and not end the process.
pub fn survive_file_size_limit() {
    // SAFETY: takes plain numbers.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

/// Takes the lock that a recorder holds on its file for as long as its process lives. It also
/// succeeds on file systems that have no locks.
pub fn try_lock(file: &File) -> bool {
    flock(file, FlockOperation::NonBlockingLockExclusive) != Err(rustix::io::Errno::WOULDBLOCK)
}

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into()
}
