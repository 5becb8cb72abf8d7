//! Passes signals on to the command, and its exit status on to our parent.

use super::inherited::{is_ignored, unblock_all};
use rustix::process::{self, Pid, Resource, Rlimit, Signal};
use signal_hook::consts::{SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::Signals;
use std::ffi::c_int;
use std::io::{self, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitCode, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

const PASSED_ON: [c_int; 7] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM];

/// Keeps signals from ending this process, and makes sure that the command gets each exactly once.
pub struct SignalRelay {
    signals: Signals,
    witness: Option<Witness>,
    is_stopped: Arc<AtomicBool>,
}

impl SignalRelay {
    pub fn new() -> io::Result<Self> {
        let signals = Signals::new([SIGCHLD])?;
        unblock_all();
        let is_stopped = Arc::new(AtomicBool::new(false));
        for signal in PASSED_ON.into_iter().filter(|signal| !is_ignored(*signal)) {
            signal_hook::flag::register_conditional_default(signal, is_stopped.clone())?;
            signals.add_signal(signal)?;
        }
        Ok(Self {
            signals,
            witness: Witness::start(),
            is_stopped,
        })
    }

    pub fn wait_for(&mut self, command: &mut Child) -> io::Result<ExitStatus> {
        loop {
            if let Some(status) = command.try_wait()? {
                return Ok(status);
            }
            for signal in self.signals.wait() {
                if signal != SIGCHLD {
                    self.pass_on(signal, Pid::from_child(command));
                }
            }
        }
    }

    /// Sends the command a signal, unless it has got that one already as a member of our process
    /// group. A second Ctrl-C makes `mpirun` and many other programs quit without cleaning up.
    fn pass_on(&mut self, signal: c_int, command: Pid) {
        let went_to_group = self.witness.as_mut().is_some_and(Witness::has_died);
        if went_to_group {
            self.witness = Witness::start();
        }
        let is_in_group = process::getpgid(Some(command)) == Ok(process::getpgrp());
        let has_got_it = went_to_group && is_in_group;
        if let (false, Some(signal)) = (has_got_it, Signal::from_named_raw(signal)) {
            // It fails only if the command has just ended.
            let _ = process::kill_process(command, signal);
        }
    }

    /// Gives signals their usual effect on this process again.
    pub fn stop(self) {
        self.is_stopped.store(true, Ordering::SeqCst);
    }
}

/// A child process that dies of any signal to our process group. Its death is the only way to
/// distinguish such a signal from one that was sent to this process alone.
struct Witness(Child);

impl Witness {
    fn start() -> Option<Self> {
        let mut echo = Command::new("/bin/sh");
        echo.args(["-c", "ulimit -c 0; exec cat"])
            .env("PATH", "/usr/bin:/bin")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut witness = Self(echo.spawn().ok()?);
        let works = !witness.has_died();
        works.then_some(witness)
    }

    fn has_died(&mut self) -> bool {
        let (Some(question), Some(answer)) = (&mut self.0.stdin, &mut self.0.stdout) else {
            return true;
        };
        question.write_all(b"?").is_err() || answer.read_exact(&mut [0]).is_err()
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        // Waiting closes the child's input, which ends it.
        let _ = self.0.wait();
    }
}

/// Ends as the command did. If a signal ended it, this process dies of the same one, since a shell's
/// loop stops at Ctrl-C only then.
pub fn end_like(status: ExitStatus) -> ExitCode {
    let Some(signal) = status.signal() else {
        return ExitCode::from(status.code().unwrap_or(1) as u8);
    };
    // Our core dump would replace the command's.
    let no_core = Rlimit {
        current: Some(0),
        maximum: Some(0),
    };
    let _ = process::setrlimit(Resource::Core, no_core);
    #[cfg(target_os = "linux")]
    let _ = process::set_dumpable_behavior(process::DumpableBehavior::NotDumpable);
    let _ = signal_hook::low_level::emulate_default_handler(signal);
    ExitCode::from((128 + signal) as u8)
}
