//! The recorder's queries about threads and processes that only Linux can answer.

use std::ffi::CStr;

/// Names this thread for debuggers and `top`.
pub(super) fn name_this_thread(name: &CStr) {
    // SAFETY: the name is a C string.
    unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
}

/// Returns whether the main thread has ended, as by `pthread_exit`, which removes `/proc/self/exe`.
pub fn main_thread_has_exited() -> bool {
    let is_gone = |link| {
        std::fs::read_link(link).is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound)
    };
    is_gone("/proc/self/exe") && !is_gone("/proc/self")
}

/// Returns whether the process has any other thread, without opening a descriptor.
pub fn has_other_threads() -> bool {
    use std::os::unix::fs::MetadataExt;
    // A directory has two links, plus one for each subdirectory, and there is one for each thread.
    std::fs::metadata("/proc/self/task").is_ok_and(|threads| threads.nlink() > 3)
}

/// Returns whether this process has a child process, or has had one.
pub fn has_had_children() -> bool {
    const ONLY_LOOK: libc::c_int = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
    // SAFETY: all zeroes are valid for both, the pointers are valid, and no child is reaped.
    unsafe {
        let (mut child, mut reaped) = std::mem::zeroed::<(libc::siginfo_t, libc::rusage)>();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut reaped);
        reaped.ru_minflt > 0 || libc::waitid(libc::P_ALL, 0, &mut child, ONLY_LOOK) == 0
    }
}

/// Sets the file's modification time to now, without opening a descriptor.
pub fn touch(path: &std::path::Path) {
    if let Ok(path) = std::ffi::CString::new(path.as_os_str().as_encoded_bytes()) {
        // SAFETY: the path is a C string, and null times mean the present.
        unsafe { libc::utimes(path.as_ptr(), std::ptr::null()) };
    }
}

/// Returns the kernel's random bytes for this process, which change at `exec` but not at `fork`.
/// The C library derives its stack guard from them, so only a short hash may leave the process.
pub fn identity_of_exec() -> Option<[u8; 16]> {
    // SAFETY: the entry is null, or points to 16 bytes that last as long as the process.
    unsafe {
        let bytes = libc::getauxval(libc::AT_RANDOM) as *const [u8; 16];
        bytes.as_ref().copied()
    }
}
