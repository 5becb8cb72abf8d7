//! Signals and exit statuses, such that the command behaves as it would alone.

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

/// Keeps signals from ending this process, and sees that the command gets each of them once.
pub struct Relay {
    signals: Signals,
    witness: Option<Witness>,
    is_stopped: Arc<AtomicBool>,
}

impl Relay {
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

    /// A second Ctrl-C makes `mpirun` and many programs quit without cleaning up, so a signal that
    /// went to the command too must not be sent again.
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

    /// From now on, signals have their usual effect.
    pub fn stop(self) {
        self.is_stopped.store(true, Ordering::SeqCst);
    }
}

/// A process that dies of any signal to our process group. Nothing else tells such a signal from
/// one that was sent to this process alone.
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
        // This closes its input, at which it ends.
        let _ = self.0.wait();
    }
}

/// Dies of the command's signal, if any: a shell's loop stops at Ctrl-C only for such a death.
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
