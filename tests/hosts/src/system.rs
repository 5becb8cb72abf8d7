//! Safe wrappers for the system calls that several kinds of step share.

use std::ffi::c_int;

pub fn errno() -> c_int {
    std::io::Error::last_os_error().raw_os_error().unwrap()
}

pub fn set_errno(code: c_int) {
    // SAFETY: the C library gives the address of this thread's own variable.
    unsafe { *libc::__errno_location() = code };
}

/// Converts a system call's return value to a `Result`, with `errno` as the error.
pub fn checked(result: c_int) -> Result<c_int, c_int> {
    if result < 0 { Err(errno()) } else { Ok(result) }
}

/// Writes to a descriptor number, which need not be open.
pub fn write(descriptor: c_int, bytes: &[u8]) -> Result<c_int, c_int> {
    // SAFETY: the pointer and the length are a slice's.
    checked(unsafe { libc::write(descriptor, bytes.as_ptr().cast(), bytes.len()) } as c_int)
}

pub fn close(descriptor: c_int) {
    // SAFETY: the interpreter keeps its descriptors as plain numbers, which may go stale.
    unsafe { libc::close(descriptor) };
}

/// Reads a size in KiB from `/proc/self/status`. Returns `None` if no descriptor is free.
pub fn memory_figure(label: &str) -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let figure = status.lines().find_map(|line| line.strip_prefix(label))?;
    figure.trim().strip_suffix(" kB")?.parse().ok()
}
