//! Linux.

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;

/// Names this thread for debuggers and `top`.
pub(super) fn name_this_thread(name: &CStr) {
    // SAFETY: the name is a C string.
    unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
}

/// Gives this thread an empty table of descriptors, and says whether that worked (from Linux 5.9).
/// The program can then neither see nor close what the thread opens, and no child inherits it.
pub fn detach_descriptors() -> bool {
    const UNSHARE: libc::c_uint = 2;
    // SAFETY: with this flag the descriptors are closed in a copy of the table, for this thread alone.
    unsafe { libc::syscall(libc::SYS_close_range, 0, libc::c_uint::MAX, UNSHARE) == 0 }
}

/// Whether the first thread has ended, as by `pthread_exit`. The kernel then drops the link `exe`.
pub fn main_thread_has_exited() -> bool {
    let is_gone = |link| {
        std::fs::read_link(link).is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound)
    };
    is_gone("/proc/self/exe") && !is_gone("/proc/self")
}

/// Whether the process has more threads than this one. Asking takes no descriptor.
pub fn has_other_threads() -> bool {
    use std::os::unix::fs::MetadataExt;
    // A folder has two links, and one more for each folder in it.
    std::fs::metadata("/proc/self/task").is_ok_and(|threads| threads.nlink() > 3)
}

/// Whether this process came from a `fork` with no `exec` since.
pub fn was_forked() -> bool {
    const FORKED_WITHOUT_EXEC: u64 = 0x40;
    stat_fields("self", [6]).is_some_and(|[flags]| flags & FORKED_WITHOUT_EXEC != 0)
}

/// Numbers from a process's `stat`, counted from the one after its name.
fn stat_fields<const N: usize>(process: &str, indices: [usize; N]) -> Option<[u64; N]> {
    let stat = std::fs::read(format!("/proc/{process}/stat")).ok()?;
    // The program's name, in parentheses, may hold spaces.
    let stat = String::from_utf8_lossy(stat.rsplit(|byte| *byte == b')').next()?);
    let mut fields = [0; N];
    for (field, index) in fields.iter_mut().zip(indices) {
        *field = stat.split_whitespace().nth(index)?.parse().ok()?;
    }
    Some(fields)
}

/// Whether [`cycles`](super::cycles) runs evenly and agrees across cores. The kernel tests that,
/// and keeps time by the counter only if so.
pub fn cycles_are_reliable() -> bool {
    let source = std::fs::read("/sys/devices/system/clocksource/clocksource0/current_clocksource");
    cfg!(target_arch = "x86_64") && source.is_ok_and(|source| source == b"tsc\n")
}

/// The id and start time of the oldest process from which this one has inherited `variable=value`;
/// its own if none.
pub fn origin_of_setting(variable: &str, value: &OsStr) -> Option<(u64, u64)> {
    let setting = [variable.as_bytes(), b"=", value.as_bytes()].concat();
    // An ancestor may end during the walk.
    (0..3).find_map(|_| oldest_heir(&setting))
}

fn oldest_heir(setting: &[u8]) -> Option<(u64, u64)> {
    const IS_EXITING: u64 = 0x4;
    let mut process = u64::from(std::process::id());
    loop {
        let [parent, start] = stat_fields(&process.to_string(), [1, 19])?;
        let environment = std::fs::read(format!("/proc/{parent}/environ")).unwrap_or_default();
        let mut entries = environment.split(|byte| *byte == 0);
        if !entries.any(|entry| entry == setting) {
            // A parent that is leaving has no environment, and most likely had the setting.
            let flags = stat_fields(&parent.to_string(), [6]);
            if flags.is_none_or(|[flags]| flags & IS_EXITING == 0) {
                let [parent_now] = stat_fields(&process.to_string(), [1])?;
                return (parent_now == parent).then_some((process, start));
            }
        }
        process = parent;
    }
}

/// Random bytes that change at `exec` and stay through `fork`. The C library makes its stack guard
/// of them, so only a short hash may leave the process.
pub fn identity_of_exec() -> Option<[u8; 16]> {
    // SAFETY: the entry is null, or points to 16 bytes that last as long as the process.
    unsafe {
        let bytes = libc::getauxval(libc::AT_RANDOM) as *const [u8; 16];
        bytes.as_ref().copied()
    }
}
