//! Where there are no signals but Ctrl-C, which the console sends to the command itself.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::process::{Child, Command, ExitCode, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Keeps Ctrl-C from ending this process.
pub struct Relay {
    is_stopped: Arc<AtomicBool>,
}

impl Relay {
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

/// Here nsys starts the command itself, and shares its streams with it.
pub fn add_own_streams(_nsys: &mut Command, _said: &File) -> io::Result<()> {
    Ok(())
}

pub fn become_command(_: &[OsString], _streams: &[i32]) -> io::Error {
    io::ErrorKind::Unsupported.into()
}

pub fn survive_file_size_limit() {}

pub fn try_lock(_: &File) -> bool {
    true
}

pub fn host_name() -> String {
    std::env::var("COMPUTERNAME").unwrap_or_default()
}

/// A status here has 32 bits, of which an `ExitCode` would keep 8.
pub fn end_like(status: ExitStatus) -> ExitCode {
    std::process::exit(status.code().unwrap_or(1))
}
