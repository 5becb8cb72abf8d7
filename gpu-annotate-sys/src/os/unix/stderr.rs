//! Writes to standard error without blocking, and only while descriptor 2 really is standard error.

use super::signals::{SignalsBlocked, discard};
use libc::STDERR_FILENO;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The most bytes of one write. A pipe that polls as writable accepts this many without blocking.
const MAX_WRITE_BYTES: usize = 512;

/// The device and inode of standard error at start-up, or zeroes if it was closed.
static ORIGINAL: [AtomicU64; 2] = [AtomicU64::new(0), AtomicU64::new(0)];

/// Returns the device and inode of descriptor 2, or `None` if it is closed or appears to be a file
/// that the program opened for its own data.
fn identity() -> Option<[u64; 2]> {
    // SAFETY: all zeroes is a valid record, and the calls take any descriptor.
    let (status, descriptor_flags) = unsafe {
        let mut status: libc::stat = std::mem::zeroed();
        if libc::fstat(STDERR_FILENO, &mut status) != 0 {
            return None;
        }
        (status, libc::fcntl(STDERR_FILENO, libc::F_GETFD))
    };
    // A descriptor that came through `exec` or `dup2` never has this flag.
    let is_the_programs_own = descriptor_flags & libc::FD_CLOEXEC != 0;
    #[allow(clippy::unnecessary_cast, reason = "the types differ among systems")]
    (!is_the_programs_own).then_some([status.st_dev as u64, status.st_ino as u64])
}

/// Records which file standard error is now, since a daemon may close it and reuse descriptor 2.
pub fn remember_stderr() {
    for (kept, now) in ORIGINAL.iter().zip(identity().unwrap_or_default()) {
        kept.store(now, Relaxed);
    }
}

fn is_standard_error() -> bool {
    let original = ORIGINAL.each_ref().map(|number| number.load(Relaxed));
    // SAFETY: takes any descriptor.
    identity() == Some(original) || unsafe { libc::isatty(STDERR_FILENO) } == 1
}

/// Writes as much text as standard error accepts without blocking. Returns the number of bytes, or
/// `None` if it will never accept any. It takes no lock, allocates nothing and raises no signal.
pub fn write_stderr(text: &[u8]) -> Option<usize> {
    if !is_standard_error() {
        return None;
    }
    let mut state = libc::pollfd {
        fd: STDERR_FILENO,
        events: libc::POLLOUT,
        revents: 0,
    };
    // SAFETY: one valid record.
    if unsafe { libc::poll(&mut state, 1, 0) } != 1 {
        return Some(0);
    }
    // Write whole lines, so that the output of several processes does not interleave mid-line.
    let most = &text[..text.len().min(MAX_WRITE_BYTES)];
    let line_end = most.iter().rposition(|byte| *byte == b'\n');
    let length = line_end.map_or(most.len(), |at| at + 1);

    let _blocked = SignalsBlocked::enter();
    // SAFETY: the text has that many bytes.
    let written = unsafe { libc::write(STDERR_FILENO, text.as_ptr().cast(), length) };
    if let Ok(written) = usize::try_from(written) {
        return Some(written);
    }
    match io::Error::last_os_error().raw_os_error()? {
        libc::EAGAIN | libc::EINTR => return Some(0),
        libc::EPIPE => discard(libc::SIGPIPE),
        libc::EFBIG => discard(libc::SIGXFSZ),
        _ => {}
    }
    None
}
