//! Opens, locks and identifies files and pipes on Unix.

use crate::os::open_mode::OpenMode;
use std::ffi::{CStr, CString};
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// Returns a closure that opens the file. Unlike `File::open`, that closure never allocates.
pub fn opener(path: &Path, mode: OpenMode) -> io::Result<impl Fn() -> io::Result<File> + Sync> {
    #[cfg(target_os = "linux")]
    const ALWAYS: libc::c_int = libc::O_CLOEXEC | libc::O_LARGEFILE;
    #[cfg(not(target_os = "linux"))]
    const ALWAYS: libc::c_int = libc::O_CLOEXEC;
    let path = CString::new(path.as_os_str().as_bytes())?;
    let flags = match mode {
        OpenMode::Read => libc::O_RDONLY,
        OpenMode::Update => libc::O_RDWR | libc::O_CREAT,
        OpenMode::Write => libc::O_WRONLY | libc::O_NONBLOCK | libc::O_NOCTTY,
        OpenMode::New => libc::O_WRONLY | libc::O_CREAT | libc::O_EXCL,
        OpenMode::Append => libc::O_WRONLY | libc::O_APPEND | libc::O_NONBLOCK | libc::O_NOCTTY,
    };
    // SAFETY: the path is a C string, and a descriptor that has just been opened has no other owner.
    Ok(move || unsafe {
        let descriptor = libc::open(path.as_ptr(), flags | ALWAYS, 0o666);
        if descriptor < 0 {
            return Err(io::Error::last_os_error());
        }
        if mode == OpenMode::Append {
            // Clear `O_NONBLOCK`, so that writes to a full pipe wait.
            libc::fcntl(descriptor, libc::F_SETFL, libc::O_APPEND);
        }
        Ok(File::from_raw_fd(descriptor))
    })
}

/// Returns whether the open file has been unlinked from every directory.
pub fn is_deleted(file: &File) -> bool {
    file.metadata().is_ok_and(|metadata| metadata.nlink() == 0)
}

/// Takes the file's advisory lock. Returns `false` only if another holds it, so a file system with
/// no locks counts as success.
pub fn try_lock(file: &File) -> bool {
    // SAFETY: the descriptor is open.
    let locked = unsafe { libc::flock(file.as_raw_fd(), libc::LOCK_EX | libc::LOCK_NB) } == 0;
    locked || io::Error::last_os_error().kind() != io::ErrorKind::WouldBlock
}

/// Returns the device and inode numbers behind a descriptor, or `None` if it has been closed.
pub fn file_identity(file: &File) -> Option<(u64, u64)> {
    let metadata = file.metadata().ok()?;
    Some((metadata.dev(), metadata.ino()))
}

/// Returns this machine's host name.
pub fn host_name() -> String {
    let mut buffer = [0u8; 256];
    // SAFETY: the length leaves the last NUL in place.
    unsafe { libc::gethostname(buffer.as_mut_ptr().cast(), buffer.len() - 1) };
    let name = CStr::from_bytes_until_nul(&buffer).unwrap_or_default();
    name.to_string_lossy().into()
}
