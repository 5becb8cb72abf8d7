//! Clocks that the player can hold back, so that the library reads the log's times exactly.
//!
//! The program defines three functions of the C library itself, and the linker binds the library's
//! calls to these. They change nothing until the player sets a limit.

use libc::{c_char, c_int, c_long, clockid_t, timespec};
use std::ffi::CStr;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

const SECOND_NS: u64 = 1_000_000_000;
const CLOCKS: [clockid_t; 3] = [
    libc::CLOCK_REALTIME,
    libc::CLOCK_MONOTONIC,
    libc::CLOCK_BOOTTIME,
];

static IS_CONTROLLED: AtomicBool = AtomicBool::new(false);
/// The wall-clock time that the clocks may not pass.
static LIMIT: AtomicU64 = AtomicU64::new(u64::MAX);
/// How far the clocks were behind the system's when they were released.
static DELAY: AtomicU64 = AtomicU64::new(0);
/// What to add to the system's monotonic clock to get each of [`CLOCKS`].
static OFFSETS: LazyLock<[u64; 3]> = LazyLock::new(|| {
    let [wall, monotonic, boot] = CLOCKS.map(system_time);
    [wall - monotonic, 0, boot - monotonic]
});

/// Returns the C library's function of this name, which has the given type.
macro_rules! original {
    ($name:literal: $type:ty) => {{
        static FUNCTION: LazyLock<$type> = LazyLock::new(|| {
            // SAFETY: each use gives the type from the C library's header.
            unsafe { std::mem::transmute(libc::dlsym(libc::RTLD_NEXT, $name.as_ptr())) }
        });
        *FUNCTION
    }};
}

fn read_system_clock(clock: clockid_t, time: &mut timespec) -> c_int {
    original!(c"clock_gettime": extern "C" fn(clockid_t, &mut timespec) -> c_int)(clock, time)
}

fn to_ns(time: &timespec) -> u64 {
    (time.tv_sec as u64).saturating_mul(SECOND_NS) + time.tv_nsec as u64 % SECOND_NS
}

fn to_timespec(ns: u64) -> timespec {
    timespec {
        tv_sec: (ns / SECOND_NS) as _,
        tv_nsec: (ns % SECOND_NS) as _,
    }
}

fn system_time(clock: clockid_t) -> u64 {
    let mut time = to_timespec(0);
    read_system_clock(clock, &mut time);
    to_ns(&time)
}

/// Returns the wall clock as it would be with no limit. It does not follow steps of the system's.
fn unlimited() -> u64 {
    system_time(libc::CLOCK_MONOTONIC) + OFFSETS[0]
}

pub extern "C" fn now() -> u64 {
    let limit = LIMIT.load(SeqCst);
    limit.min(unlimited() - DELAY.load(SeqCst))
}

pub extern "C" fn limit(time: u64) {
    LIMIT.store(time, SeqCst);
    IS_CONTROLLED.store(true, SeqCst);
}

pub extern "C" fn release() {
    DELAY.store(unlimited().saturating_sub(LIMIT.load(SeqCst)), SeqCst);
    LIMIT.store(u64::MAX, SeqCst);
}

#[unsafe(no_mangle)]
extern "C" fn clock_gettime(clock: clockid_t, time: &mut timespec) -> c_int {
    match CLOCKS.iter().position(|known| *known == clock) {
        Some(index) if IS_CONTROLLED.load(SeqCst) => {
            *time = to_timespec(now() - OFFSETS[0] + OFFSETS[index]);
            0
        }
        _ => read_system_clock(clock, time),
    }
}

/// Moves the deadline of a timed wait to the system's clock, by which the kernel judges it.
///
/// # Safety
/// The arguments are valid for the system call.
#[unsafe(no_mangle)]
unsafe extern "C" fn syscall(
    number: c_long,
    first: usize,
    operation: usize,
    third: usize,
    mut timeout: *const timespec,
    fifth: usize,
    sixth: usize,
) -> c_long {
    let is_wait = operation as c_int & libc::FUTEX_CMD_MASK == libc::FUTEX_WAIT_BITSET;
    let deadline;
    if number == libc::SYS_futex && is_wait && !timeout.is_null() && IS_CONTROLLED.load(SeqCst) {
        let (ours, system) = (now(), unlimited());
        // SAFETY: this operation's fourth argument is a time.
        deadline = to_timespec(to_ns(unsafe { &*timeout }).saturating_add(system - ours));
        timeout = &deadline;
    }
    let original = original!(c"syscall": unsafe extern "C" fn(c_long, ...) -> c_long);
    // SAFETY: the caller vouches for the arguments.
    unsafe { original(number, first, operation, third, timeout, fifth, sixth) }
}

/// Hides the kernel's clock source, so that the library asks for the time and does not read the
/// processor's cycle counter.
///
/// # Safety
/// `path` is a C string.
#[unsafe(no_mangle)]
unsafe extern "C" fn open(mut path: *const c_char, flags: c_int, mode: c_int) -> c_int {
    // SAFETY: the caller vouches for it.
    let name = unsafe { CStr::from_ptr(path) }.to_bytes();
    if name.ends_with(b"/current_clocksource") && IS_CONTROLLED.load(SeqCst) {
        path = c"/dev/null".as_ptr();
    }
    let original = original!(c"open": unsafe extern "C" fn(*const c_char, c_int, ...) -> c_int);
    // SAFETY: the path is a C string.
    unsafe { original(path, flags, mode) }
}
