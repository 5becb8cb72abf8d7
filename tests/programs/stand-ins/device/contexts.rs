//! CUDA's contexts. There are two devices, whose primary contexts are 6 and 7.

use crate::log::{self, log};
use crate::{CAPTURING, STARTED, work};
use std::cell::Cell;
use std::ffi::c_char;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const NOT_INITIALIZED: i32 = 3;
const INVALID_CONTEXT: i32 = 201;
const NOT_SUPPORTED: i32 = 801;
const FIRST_CONTEXT: usize = 6;

static USERS: [AtomicU32; 2] = [const { AtomicU32::new(0) }; 2];
thread_local!(pub static CURRENT: Cell<usize> = const { Cell::new(0) });

pub fn start() {
    USERS[0].store((log::mode() == "two-devices").into(), Relaxed);
    USERS[1].store(1, Relaxed);
    CURRENT.set(FIRST_CONTEXT + 1);
}

/// Logs a call that needs a context, with the current context as its id.
fn in_context(call: &str) -> i32 {
    log(call, CURRENT.get() as u64, "", "");
    match CURRENT.get() {
        0 => INVALID_CONTEXT,
        _ => log::error(),
    }
}

calls! {
    fn cuInit(_: u32) { STARTED.store(true, Relaxed); 0 }
    // NVRTC asks for private tables.
    fn cuGetExportTable() { NOT_SUPPORTED }
    fn cuDriverGetVersion(version: &mut i32) { *version = 13020; 0 }
    fn cuDeviceGetCount(count: &mut i32) { *count = 2; 0 }
    fn cuDeviceGet(device: &mut i32, ordinal: i32) { *device = ordinal; 0 }
    fn cuDeviceGetAttribute(value: &mut i32, _: i32, _: i32) { *value = 0; 0 }
    fn cuDeviceGetName(name: *mut c_char, size: i32, _: i32) {
        // SAFETY: the caller's buffer has that size.
        unsafe { libc::strncpy(name, c"A stand-in".as_ptr(), size as usize) };
        0
    }
    fn cuDevicePrimaryCtxGetState(device: i32, _: &mut u32, active: &mut i32) {
        *active = (USERS[device as usize].load(Relaxed) > 0).into();
        0
    }
    fn cuDevicePrimaryCtxRetain(context: &mut usize, device: i32) {
        *context = FIRST_CONTEXT + device as usize;
        if USERS[device as usize].fetch_add(1, Relaxed) == 0 {
            log("create", *context as u64, "", "");
        }
        0
    }
    fn cuDevicePrimaryCtxRelease_v2(device: i32) {
        if USERS[device as usize].fetch_sub(1, Relaxed) == 1 {
            log("destroy", (FIRST_CONTEXT + device as usize) as u64, "", "");
        }
        0
    }
    fn cuCtxGetCurrent(context: &mut usize) {
        *context = CURRENT.get();
        if STARTED.load(Relaxed) { 0 } else { NOT_INITIALIZED }
    }
    fn cuCtxSetCurrent(context: usize) { CURRENT.set(context); 0 }
    fn cuCtxSynchronize() {
        assert!(!CAPTURING.load(Relaxed), "a wait invalidates the capture");
        if log::mode() != "impatient" {
            work::wait();
        }
        in_context("cuCtxSynchronize")
    }
    fn cuProfilerStart() { in_context("cuProfilerStart") }
    fn cuProfilerStop() { in_context("cuProfilerStop") }
    fn stand_in_retains() { USERS.iter().map(|users| users.load(Relaxed) as i32).sum() }
}
