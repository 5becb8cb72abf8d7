//! Reads information about processes from Linux's `/proc`. On other systems every query finds
//! nothing.

use super::private_fds::read;
use std::ffi::OsStr;
use std::time::Duration;

/// The resolution of a process's start time in `/proc`.
pub const START_STEP: Duration = Duration::from_millis(10);

/// The fields of one process's `/proc/PID/stat` that the recorder uses.
#[derive(Clone, Copy)]
pub struct ProcessStatus {
    pub pid: u64,
    /// When the process started, as time since boot, rounded down to [`START_STEP`].
    pub started: Duration,
    parent: u64,
    session: u64,
    flags: u64,
}

impl ProcessStatus {
    pub fn own() -> Option<Self> {
        Self::of(std::process::id().into())
    }

    fn of(pid: u64) -> Option<Self> {
        let stat = read(&format!("/proc/{pid}/stat"))?;
        // The program's name, in parentheses, may hold spaces.
        let stat = String::from_utf8_lossy(stat.rsplit(|byte| *byte == b')').next()?);
        let field = |index| stat.split_whitespace().nth(index)?.parse::<u64>().ok();
        Some(Self {
            pid,
            parent: field(1)?,
            session: field(3)?,
            flags: field(6)?,
            started: Duration::from_millis(field(19)?.checked_mul(START_STEP.as_millis() as u64)?),
        })
    }

    /// Returns whether the process was created by `fork` and has not called `exec` since.
    pub fn was_forked(self) -> bool {
        self.flags & 0x40 != 0
    }

    fn is_exiting(self) -> bool {
        self.flags & 0x4 != 0
    }

    /// Returns whether the process is an orphan that another process has adopted. The parent that
    /// started it would be in the same session.
    pub fn is_adopted(self) -> bool {
        let is_in_another_session = |parent: Self| parent.session != self.session;
        self.session != self.pid && Self::of(self.parent).is_some_and(is_in_another_session)
    }
}

/// Returns whether the cycle counter runs at a constant rate and agrees across cores. The kernel
/// tests that, and uses the counter as its clock source only if it passes.
pub fn cycles_are_reliable() -> bool {
    const SOURCE: &str = "/sys/devices/system/clocksource/clocksource0/current_clocksource";
    cfg!(target_arch = "x86_64") && read(SOURCE).is_some_and(|source| source == b"tsc\n")
}

/// Finds the oldest ancestor from which this process inherited `variable=value`, or else this
/// process.
pub fn origin_of_setting(variable: &str, value: &OsStr) -> Option<ProcessStatus> {
    let setting = [variable.as_bytes(), b"=", value.as_encoded_bytes()].concat();
    // Retry, since an ancestor may exit during the walk.
    (0..3).find_map(|_| oldest_ancestor_with(&setting))
}

fn oldest_ancestor_with(setting: &[u8]) -> Option<ProcessStatus> {
    let mut process = ProcessStatus::own()?;
    loop {
        let environment = read(&format!("/proc/{}/environ", process.parent)).unwrap_or_default();
        let mut entries = environment.split(|byte| *byte == 0);
        let has_setting = entries.any(|entry| entry == setting);
        match ProcessStatus::of(process.parent) {
            // An exiting parent has no environment left, but most likely had the setting.
            Some(parent) if has_setting || parent.is_exiting() => process = parent,
            _ => return ProcessStatus::of(process.pid).filter(|now| now.parent == process.parent),
        }
    }
}
