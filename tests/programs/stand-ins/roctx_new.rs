//! `librocprofiler-sdk-roctx`, from its header: the old calls, and those for control and names.

mod roctx_old;

use roctx_old::record;
use std::ffi::c_char;

fn result() -> i32 {
    std::env::var("STAND_IN_ERROR").map_or(0, |code| code.parse().unwrap())
}

#[unsafe(no_mangle)]
extern "C" fn roctxGetThreadId(id: &mut u64) -> i32 {
    *id = 1;
    record("roctxGetThreadId", 0, None);
    0
}

#[unsafe(no_mangle)]
extern "C" fn roctxProfilerPause(thread: u64) -> i32 {
    record("roctxProfilerPause", thread, None);
    result()
}

#[unsafe(no_mangle)]
extern "C" fn roctxProfilerResume(thread: u64) -> i32 {
    record("roctxProfilerResume", thread, None);
    result()
}

#[unsafe(no_mangle)]
extern "C" fn roctxNameOsThread(name: *const c_char) -> i32 {
    record("thread", 0, Some(name));
    0
}

#[unsafe(no_mangle)]
extern "C" fn roctxNameHipDevice(name: *const c_char, device: i32) -> i32 {
    record("device", device as u64, Some(name));
    0
}

#[unsafe(no_mangle)]
extern "C" fn roctxNameHipStream(name: *const c_char, stream: usize) -> i32 {
    record("stream", stream as u64, Some(name));
    0
}
