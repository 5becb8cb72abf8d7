//! What Linux says of processes in `/proc`. On other systems nothing is known.

use super::private_fds::read;
use std::ffi::OsStr;
use std::time::Duration;

/// The step in which a process's start is known.
pub const START_STEP: Duration = Duration::from_millis(10);

/// What the kernel says of one process.
#[derive(Clone, Copy)]
pub struct ProcessStatus {
    pub pid: u64,
    /// On the system's steady clock, rounded down.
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

    /// Whether it came from a `fork` with no `exec` since.
    pub fn was_forked(self) -> bool {
        self.flags & 0x40 != 0
    }

    fn is_exiting(self) -> bool {
        self.flags & 0x4 != 0
    }

    /// Whether its parent cannot be the process that started it, whose session it would share.
    pub fn is_adopted(self) -> bool {
        let is_a_stranger = |parent: Self| parent.session != self.session;
        self.session != self.pid && Self::of(self.parent).is_some_and(is_a_stranger)
    }
}

/// Whether the cycle counter runs evenly and agrees across cores. The kernel tests that, and keeps
/// time by the counter only if so.
pub fn cycles_are_reliable() -> bool {
    const SOURCE: &str = "/sys/devices/system/clocksource/clocksource0/current_clocksource";
    cfg!(target_arch = "x86_64") && read(SOURCE).is_some_and(|source| source == b"tsc\n")
}

/// The oldest process from which this one has inherited `variable=value`; itself if none.
pub fn origin_of_setting(variable: &str, value: &OsStr) -> Option<ProcessStatus> {
    let setting = [variable.as_bytes(), b"=", value.as_encoded_bytes()].concat();
    // An ancestor may end during the walk.
    (0..3).find_map(|_| oldest_heir(&setting))
}

fn oldest_heir(setting: &[u8]) -> Option<ProcessStatus> {
    let mut process = ProcessStatus::own()?;
    loop {
        let environment = read(&format!("/proc/{}/environ", process.parent)).unwrap_or_default();
        let mut entries = environment.split(|byte| *byte == 0);
        let has_setting = entries.any(|entry| entry == setting);
        match ProcessStatus::of(process.parent) {
            // A parent that is leaving has no environment, and most likely had the setting.
            Some(parent) if has_setting || parent.is_exiting() => process = parent,
            _ => return ProcessStatus::of(process.pid).filter(|now| now.parent == process.parent),
        }
    }
}
