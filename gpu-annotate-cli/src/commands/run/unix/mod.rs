//! Starting the command such that it behaves as it would alone.

mod inherited;
mod relay;

pub use relay::{Relay, end_like};

use rustix::fs::{FlockOperation, flock};
use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::fd::IntoRawFd;
use std::os::unix::process::CommandExt;
use std::process::Command;

pub fn command(words: &[OsString]) -> Command {
    let mut command = Command::new(&words[0]);
    // With a hook it is started by `execvp`, which gives a script with no `#!` to the shell.
    // SAFETY: the hook only makes system calls.
    unsafe { command.args(&words[1..]).pre_exec(inherited::restore) };
    command
}

/// nsys prints its progress on stdout, gives its program pipes, and copies their content into the
/// profile. So its own output goes to `said`, and its program is this one, which gets our streams
/// under other numbers and then calls [`become_command`].
pub fn add_own_streams(nsys: &mut Command, said: &File) -> io::Result<()> {
    let output = rustix::io::dup(io::stdout())?.into_raw_fd();
    let error = rustix::io::dup(io::stderr())?.into_raw_fd();
    nsys.stdout(said.try_clone()?).arg(std::env::current_exe()?);
    nsys.args(["run", &format!("--with-streams={output},{error}"), "--"]);
    Ok(())
}

pub fn become_command(words: &[OsString], streams: &[i32]) -> io::Error {
    for (stream, number) in streams
        .iter()
        .zip([libc::STDOUT_FILENO, libc::STDERR_FILENO])
    {
        // SAFETY: they take plain numbers, and nothing in this process owns the inherited ones.
        unsafe {
            libc::dup2(*stream, number);
            libc::close(*stream);
        }
    }
    command(words).exec()
}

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
