//! Thread names, clocks, loaded libraries and exit handling on Linux.

use super::unix::file_of;
use std::ffi::{CStr, OsStr, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Returns the kernel's id of this thread.
pub fn thread_id() -> u32 {
    // SAFETY: takes no arguments. The wrapper `gettid` would need glibc 2.30.
    unsafe { libc::syscall(libc::SYS_gettid) as u32 }
}

/// Returns this thread's name, if it has one.
///
/// Rust passes the first 15 bytes of the name to the kernel, which can be asked safely at any point
/// in a thread's life. Rust itself is asked only if the name may have been truncated.
pub fn thread_name() -> Option<String> {
    if thread_id() == std::process::id() {
        return Some("main".into());
    }
    let mut buffer = [0u8; 16];
    // SAFETY: the kernel writes at most 16 bytes.
    unsafe { libc::prctl(libc::PR_GET_NAME, buffer.as_mut_ptr()) };
    let name = CStr::from_bytes_until_nul(&buffer).ok()?.to_bytes();
    // A thread without a name inherits the program's.
    if name == program_name() {
        return None;
    }
    let whole = if name.len() == 15 {
        super::rust_thread::rust_thread_name()
    } else {
        None
    };
    whole.or_else(|| Some(String::from_utf8_lossy(name).into()))
}

/// Returns the kernel's initial name for the main thread, without opening a file in `/proc`.
fn program_name() -> &'static [u8] {
    // SAFETY: the entry is null, or a C string that lasts as long as the process.
    let path = unsafe {
        let path = libc::getauxval(libc::AT_EXECFN) as *const libc::c_char;
        if path.is_null() {
            return &[];
        }
        CStr::from_ptr(path).to_bytes()
    };
    let name = path.rsplit(|byte| *byte == b'/').next().unwrap_or(path);
    &name[..name.len().min(15)]
}

/// Reads a monotonic clock that keeps running during suspend, in nanoseconds.
pub fn monotonic_ns() -> u64 {
    // SAFETY: all zeroes is a valid `timespec`, and the pointer is valid.
    let time = unsafe {
        let mut time = std::mem::zeroed();
        libc::clock_gettime(libc::CLOCK_BOOTTIME, &mut time);
        time
    };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Returns the path of a loaded library whose file name starts with `prefix`.
pub fn loaded_path(prefix: &str) -> Option<PathBuf> {
    type Search<'a> = (&'a str, Option<PathBuf>);
    unsafe extern "C" fn visit(
        info: *mut libc::dl_phdr_info,
        _: usize,
        search: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a valid record, and our own pointer back.
        let (name, (prefix, found)) =
            unsafe { ((*info).dlpi_name, &mut *search.cast::<Search<'_>>()) };
        if !name.is_null() {
            // SAFETY: the name is a C string that lasts through this call.
            let path = Path::new(OsStr::from_bytes(
                unsafe { CStr::from_ptr(name) }.to_bytes(),
            ));
            if path
                .file_name()
                .is_some_and(|file| file.as_bytes().starts_with(prefix.as_bytes()))
            {
                *found = Some(path.into());
            }
        }
        c_int::from(found.is_some())
    }
    let mut search: Search<'_> = (prefix, None);
    // SAFETY: `visit` gets the type that it expects.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
    search.1
}

static LAST_HANDLER: OnceLock<extern "C" fn()> = OnceLock::new();
static IS_DESTROYED: AtomicBool = AtomicBool::new(false);

// Functions refer to this static instead of marking it `#[used]`, so that programs that call none
// of them do not get the destructor.
// SAFETY: the section holds pointers to functions like this one.
#[unsafe(link_section = ".fini_array")]
static DESTRUCTOR: extern "C" fn() = destroy;

extern "C" fn destroy() {
    IS_DESTROYED.store(true, Relaxed);
    if let Some(handler) = LAST_HANDLER.get() {
        handler();
    }
}

/// Registers `handler` to run at exit, after the program's exit handlers. Only the first call
/// counts.
pub fn at_very_end(handler: extern "C" fn()) {
    std::hint::black_box(&DESTRUCTOR);
    LAST_HANDLER.get_or_init(|| handler);
}

/// Returns whether this code is in a shared library whose destructors are running. It is then too
/// late to pin the library, so the code must not start a thread or register a thread's destructor.
pub fn is_being_unloaded() -> bool {
    std::hint::black_box(&DESTRUCTOR);
    // SAFETY: takes a plain number.
    let program = || unsafe { libc::getauxval(libc::AT_PHDR) } as usize;
    IS_DESTROYED.load(Relaxed) && file_of(destroy as *const c_void as usize) != file_of(program())
}
