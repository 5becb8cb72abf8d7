//! `host SCRIPT` runs a script. It has a C `main` that bypasses Rust's runtime set-up, so SIGPIPE
//! ends the process and closed standard descriptors stay closed.

#![no_main]

use gpu_annotate_hosts::{report, script, steps};
use std::ffi::{c_int, c_void};

#[global_allocator]
static ALLOCATOR: steps::HookedAllocator = steps::HookedAllocator;

unsafe extern "C-unwind" {
    fn pthread_exit(value: *mut c_void) -> !;
}

#[unsafe(no_mangle)]
extern "C-unwind" fn main() -> c_int {
    let status = run();
    if steps::main_thread_must_exit() {
        // SAFETY: it unwinds only this frame, which has nothing to drop.
        unsafe { pthread_exit(std::ptr::null_mut()) }
    }
    status
}

fn run() -> c_int {
    report::open();
    let script = script::parse(&std::env::args().nth(1).expect("usage: host SCRIPT"));
    match std::panic::catch_unwind(|| steps::run(script)) {
        Ok(()) => 0,
        Err(_) => 101,
    }
}
