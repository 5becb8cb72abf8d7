//! The CUDA driver, HIP and HSA, depending on the name that it is loaded under.
//!
//! `STAND_IN_ERROR` is what waits and profiler calls return. `STAND_IN_MODE=capturing` captures a graph.

mod log;

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static STARTED: AtomicBool = AtomicBool::new(false);
thread_local!(static CONTEXT: Cell<usize> = const { Cell::new(0) });

fn logged(call: &str) -> i32 {
    log::log(call, CONTEXT.get() as u64, "", "");
    std::env::var("STAND_IN_ERROR").map_or(0, |code| code.parse().unwrap())
}

/// Stands for `cuInit` with a context for this thread, and for `hsa_init`.
#[unsafe(no_mangle)]
extern "C" fn stand_in_start() {
    STARTED.store(true, Relaxed);
    CONTEXT.set(7);
}

macro_rules! calls {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $body:block)*) => {
        $(#[unsafe(no_mangle)] extern "C" fn $name($($argument: $type),*) -> i32 $body)*
    };
}

calls! {
    fn cuCtxGetCurrent(context: &mut usize) { *context = CONTEXT.get(); if STARTED.load(Relaxed) { 0 } else { 3 } }
    fn cuCtxSetCurrent(context: usize) { CONTEXT.set(context); 0 }
    fn cuCtxSynchronize() { logged("cuCtxSynchronize") }
    fn cuProfilerStart() { logged("cuProfilerStart") }
    fn cuProfilerStop() { logged("cuProfilerStop") }
    fn cuStreamIsCapturing(_stream: usize, _status: &mut i32) { if log::mode() == "capturing" { 906 } else { 0 } }
    // Two devices, of which only the second has an active primary context.
    fn cuDeviceGetCount(count: &mut i32) { *count = 2; 0 }
    fn cuDeviceGet(device: &mut i32, ordinal: i32) { *device = ordinal; 0 }
    fn cuDevicePrimaryCtxGetState(device: i32, _flags: &mut u32, active: &mut i32) { *active = device; 0 }
    fn cuDevicePrimaryCtxRetain(context: &mut usize, device: i32) { assert_eq!(device, 1); *context = 7; logged("retain"); 0 }
    fn cuDevicePrimaryCtxRelease_v2(_device: i32) { logged("release"); 0 }
    fn hsa_system_get_info(_attribute: i32, _value: usize) { if STARTED.load(Relaxed) { 0 } else { 0x100B } }
    fn hipDeviceSynchronize() { logged("hipDeviceSynchronize") }
}
