//! The log that all stand-ins share: one record a call, appended to `STAND_IN_LOG`.
//!
//! A stand-in asserts what its real tool enforces. A panic cannot leave a C function, so it aborts
//! the program as the tool would.

#![allow(dead_code, reason = "each stand-in uses a part")]

use std::ffi::{CStr, c_char};
use std::io::Write;

pub fn mode() -> String {
    std::env::var("STAND_IN_MODE").unwrap_or_default()
}

/// Returns the code that fallible calls should return, from `STAND_IN_ERROR`.
pub fn error() -> i32 {
    std::env::var("STAND_IN_ERROR").map_or(0, |code| code.parse().unwrap())
}

/// Overwrites `errno`, as real tools do with their system calls.
pub fn spoil_errno() {
    // SAFETY: this is the thread's own variable.
    unsafe { *libc::__errno_location() = libc::ENOTTY };
}

/// Appends one record to the log. It takes no lock, so that it works in a forked child.
pub fn log(call: &str, id: u64, domain: &str, text: &str) {
    spoil_errno();
    let source = env!("CARGO_CRATE_NAME");
    let Some(path) = std::env::var_os("STAND_IN_LOG") else {
        return;
    };
    // SAFETY: takes no arguments.
    let tid = unsafe { libc::gettid() };
    let record = format!(
        "{source}\x1f{}\x1f{tid}\x1f{call}\x1f{id}\x1f{domain}\x1f{text}\x1e",
        std::process::id()
    );
    std::fs::File::options()
        .create(true)
        .append(true)
        .open(path)
        .unwrap()
        .write_all(record.as_bytes())
        .unwrap();
}

/// Aborts on null and on invalid UTF-8.
///
/// # Safety
/// `pointer` is null or a C string.
pub unsafe fn text(pointer: *const c_char) -> String {
    assert!(!pointer.is_null());
    // SAFETY: as the caller vouches.
    unsafe { CStr::from_ptr(pointer) }.to_str().unwrap().into()
}
