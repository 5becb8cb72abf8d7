//! CUDA's memory, streams and graphs, and the kernels of `gpu_probe` and `cuda_pipeline`.
//!
//! Device memory is the host's. A kernel has its effect at once, but `spin` keeps the device busy.

use crate::CAPTURING;
use crate::contexts::CURRENT;
use crate::log::{self, log};
use std::collections::BTreeMap;
use std::ffi::c_char;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

#[derive(Clone, Copy)]
struct Allocation {
    bytes: usize,
    context: usize,
}

static ALLOCATIONS: Mutex<BTreeMap<usize, Allocation>> = Mutex::new(BTreeMap::new());
static BUSY_UNTIL: Mutex<Option<Instant>> = Mutex::new(None);
/// The addresses of the captured launches of `add_one`.
static GRAPH: Mutex<Vec<usize>> = Mutex::new(Vec::new());

pub fn wait() {
    let busy_until = *BUSY_UNTIL.lock().unwrap();
    if let Some(end) = busy_until {
        std::thread::sleep(end.saturating_duration_since(Instant::now()));
    }
}

/// Returns the allocation that contains `address`, and its start.
fn allocation_around(address: usize) -> Option<(usize, Allocation)> {
    let allocations = ALLOCATIONS.lock().unwrap();
    let (start, allocation) = allocations.range(..=address).next_back()?;
    (address < start + allocation.bytes).then_some((*start, *allocation))
}

fn add_one(address: usize) {
    if CAPTURING.load(Relaxed) {
        GRAPH.lock().unwrap().push(address);
    } else if allocation_around(address).is_some() {
        // SAFETY: the memory is allocated.
        unsafe { *(address as *mut u32) += 1 };
    } else {
        log("overrun", address as u64, "", "");
    }
}

fn step(address: usize) {
    let (_, allocation) = allocation_around(address).unwrap();
    // SAFETY: the pipeline's kernel covers a whole allocation of floats.
    let values =
        unsafe { std::slice::from_raw_parts_mut(address as *mut f32, allocation.bytes / 4) };
    for value in values {
        *value = 2.0 * *value + 1.0;
    }
}

fn copy(to: *mut u8, from: *const u8, bytes: usize) -> i32 {
    // SAFETY: the caller has that many bytes at both ends.
    unsafe { to.copy_from(from, bytes) };
    0
}

calls! {
    fn cuMemAlloc_v2(address: &mut usize, bytes: usize) {
        *address = vec![0u64; bytes.div_ceil(8)].leak().as_mut_ptr() as usize;
        log("allocate", *address as u64, "", "");
        let context = CURRENT.get();
        ALLOCATIONS.lock().unwrap().insert(*address, Allocation { bytes, context });
        0
    }
    fn cuMemFree_v2(address: usize) {
        log("free", address as u64, "", "");
        ALLOCATIONS.lock().unwrap().remove(&address).unwrap();
        0
    }
    fn cuMemsetD8_v2(address: *mut u8, value: u8, bytes: usize) {
        copy(address, vec![value; bytes].as_ptr(), bytes)
    }
    fn cuMemcpyDtoH_v2(to: *mut u8, from: *const u8, bytes: usize) { copy(to, from, bytes) }
    fn cuMemcpyDtoHAsync_v2(to: *mut u8, from: *const u8, bytes: usize) { copy(to, from, bytes) }
    fn cuMemcpyHtoDAsync_v2(to: *mut u8, from: *const u8, bytes: usize) { copy(to, from, bytes) }
    fn cuPointerGetAttributes(count: u32, kinds: *const i32, answers: *const *mut usize, address: usize) {
        let found = allocation_around(address);
        for index in 0..count as usize {
            // SAFETY: the caller passes that many of each, and these answers all take a word.
            let (kind, answer) = unsafe { (*kinds.add(index), &mut **answers.add(index)) };
            *answer = match (kind, found) {
                (1, Some((_, allocation))) => allocation.context,
                (11, Some((start, _))) => start,
                _ => 0,
            };
        }
        0
    }

    fn cuModuleLoadData(module: &mut *const String, ptx: *const c_char) {
        // SAFETY: PTX is a C string.
        *module = Box::leak(Box::new(unsafe { log::text(ptx) }));
        0
    }
    fn cuModuleGetFunction(kernel: &mut *const String, ptx: &String, name: *const c_char) {
        // SAFETY: the caller passes a C string.
        let name = unsafe { log::text(name) };
        assert!(ptx.contains(&format!(".entry {name}(")), "no kernel {name}");
        *kernel = Box::leak(Box::new(name));
        0
    }
    fn cuLaunchKernel(
        kernel: &String, _: u32, _: u32, _: u32, _: u32, _: u32, _: u32, _: u32, _: usize,
        first_argument: &&usize
    ) {
        assert_ne!(CURRENT.get(), 0, "a launch needs a context");
        log("launch", CURRENT.get() as u64, "", kernel);
        match (kernel.as_str(), **first_argument) {
            ("spin", ns) => {
                *BUSY_UNTIL.lock().unwrap() = Some(Instant::now() + Duration::from_nanos(ns as u64));
            }
            ("add_one", address) => add_one(address),
            ("step", address) => step(address),
            _ => {}
        }
        0
    }

    fn cuStreamCreate(stream: &mut usize) { *stream = 0x100; 0 }
    fn cuStreamSynchronize() { wait(); 0 }
    fn cuStreamIsCapturing(stream: usize, status: &mut i32) { crate::capture_status(stream, status) }
    fn cuStreamBeginCapture_v2() { CAPTURING.store(true, Relaxed); 0 }
    fn cuStreamEndCapture() { CAPTURING.store(false, Relaxed); 0 }
    fn cuGraphLaunch() {
        let launches = GRAPH.lock().unwrap().clone();
        for address in launches {
            add_one(address);
        }
        0
    }

    fn cuGraphInstantiateWithFlags() { 0 }
    fn cuModuleUnload() { 0 }
    fn cuStreamDestroy_v2() { 0 }
    fn cuStreamWaitEvent() { 0 }
    fn cuEventCreate(event: &mut usize) { *event = 0x200; 0 }
    fn cuEventRecord() { 0 }
    fn cuEventSynchronize() { 0 }
    fn cuEventDestroy_v2() { 0 }
}
