//! `run` on systems other than Unix. Their only signal is Ctrl-C, which the console also sends to the
//! command.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::process::{Child, Command, ExitCode, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Keeps Ctrl-C from ending this process.
pub struct SignalRelay {
    is_stopped: Arc<AtomicBool>,
}

impl SignalRelay {
    pub fn new() -> io::Result<Self> {
        let is_stopped = Arc::new(AtomicBool::new(false));
        let interrupt = signal_hook::consts::SIGINT;
        signal_hook::flag::register_conditional_default(interrupt, is_stopped.clone())?;
        Ok(Self { is_stopped })
    }

    pub fn wait_for(&mut self, command: &mut Child) -> io::Result<ExitStatus> {
        command.wait()
    }

    pub fn stop(self) {
        self.is_stopped.store(true, Ordering::SeqCst);
    }
}

pub fn command(words: &[OsString]) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    command
}

/// There is no `exec` here, so nsys starts the command itself, and sees all of it.
pub struct Handover;

impl Handover {
    pub fn prepare(
        nsys: &mut Command,
        words: &[OsString],
        added: (&str, String),
        _log: &File,
    ) -> io::Result<Self> {
        nsys.args(words).env(added.0, added.1);
        Ok(Self)
    }
}

pub fn become_command(_descriptors: &[i32]) -> (OsString, io::Error) {
    ("the command".into(), io::ErrorKind::Unsupported.into())
}

pub fn survive_file_size_limit() {}

pub fn try_lock(_: &File) -> bool {
    true
}

pub fn host_name() -> String {
    std::env::var("COMPUTERNAME").unwrap_or_default()
}

/// Exits with the command's status. That has 32 bits here, of which an `ExitCode` would keep 8.
pub fn end_like(status: ExitStatus) -> ExitCode {
    std::process::exit(status.code().unwrap_or(1))
}
