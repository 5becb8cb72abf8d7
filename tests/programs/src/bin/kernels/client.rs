//! Another profiler in the same process: a bare client of CUPTI's records, which does not subscribe.

use crate::cuda::Gpu;
use crate::library::{Handle, attempt, call, open};
use gpu_annotate::scope;
use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::null;
use std::sync::{LazyLock, Mutex};

pub const KERNEL: u32 = 10;
pub const MARKER: u32 = 12;
pub const WHOLE_GRAPH: u32 = 51;

const BUFFER_BYTES: usize = 4 << 20;

static CUPTI: LazyLock<Handle> = LazyLock::new(|| {
    let file = std::env::var("GPU_ANNOTATE_CUPTI_LIB").unwrap_or("libcupti.so".into());
    open(&CString::new(file).unwrap())
});
/// The addresses of the buffers that this client has lent, each with whether it is free again.
static BUFFERS: Mutex<Vec<(usize, bool)>> = Mutex::new(Vec::new());

/// `CUpti_ActivityMarker2`.
#[repr(C)]
struct Marker {
    kind: u32,
    flags: u32,
    time: u64,
    object: [u32; 5],
    name: *const c_char,
    domain: *const c_char,
}

type Lend = extern "C" fn(&mut usize, &mut usize, &mut usize);
type TakeBack = extern "C" fn(*mut c_void, u32, usize, usize, usize);

extern "C" fn lend(buffer: &mut usize, size: &mut usize, most_records: &mut usize) {
    let mut buffers = BUFFERS.lock().unwrap();
    let address = match buffers.iter().position(|(_, is_free)| *is_free) {
        Some(index) => buffers.swap_remove(index).0,
        // The buffer starts inside its allocation, so another client that frees it crashes.
        None => Vec::leak(vec![0_u64; 2 + BUFFER_BYTES / 8])[2..].as_mut_ptr() as usize,
    };
    buffers.push((address, false));
    (*buffer, *size, *most_records) = (address, BUFFER_BYTES, 0);
}

extern "C" fn drop_records(_: *mut c_void, _: u32, buffer: usize, _: usize, _: usize) {
    for (address, is_free) in &mut *BUFFERS.lock().unwrap() {
        *is_free |= *address == buffer;
    }
}

/// Steps through the records of a buffer that CUPTI has handed back.
fn records(buffer: usize, filled: usize) -> impl Iterator<Item = *const u32> {
    let mut record = null();
    std::iter::from_fn(move || {
        let code = attempt!(CUPTI.cuptiActivityGetNextRecord(
            buffer => usize,
            filled => usize,
            &mut record => *mut *const u32
        ));
        (code == 0).then_some(record)
    })
}

/// Prints `begin NAME in DOMAIN` or `end` for each marker record.
extern "C" fn print_markers(_: *mut c_void, _: u32, buffer: usize, _: usize, filled: usize) {
    const START: u32 = 1 << 1;
    const END: u32 = 1 << 2;
    // SAFETY: a marker's strings are null or C strings.
    let text = |text: *const c_char| (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) });
    for record in records(buffer, filled) {
        // SAFETY: CUPTI has just given this record, and only markers are enabled.
        let marker = unsafe { &*record.cast::<Marker>() };
        if marker.kind == MARKER && marker.flags & START != 0 {
            let [name, domain] = [marker.name, marker.domain].map(text);
            let [name, domain] = [name, domain].map(Option::unwrap_or_default);
            println!("begin {name:?} in {domain:?}");
        } else if marker.kind == MARKER && marker.flags & END != 0 {
            println!("end");
        }
    }
}

/// Prints `node` or `whole` for each record of a graph, with its duration in whole milliseconds.
extern "C" fn print_durations(_: *mut c_void, _: u32, buffer: usize, _: usize, filled: usize) {
    for record in records(buffer, filled) {
        // SAFETY: CUPTI has just given this record. Both enabled kinds are longer than four words.
        let (kind, words) = unsafe { (*record, &*record.cast::<[u64; 4]>()) };
        let (title, start, end) = match kind {
            KERNEL => ("node", words[2], words[3]),
            _ => ("whole", words[1], words[2]),
        };
        println!("{title} {}", (end - start) / 1_000_000);
    }
}

fn flush() {
    const FORCED: u32 = 1;
    call!(CUPTI.cuptiActivityFlushAll(FORCED => u32));
}

fn start_with(kinds: &[u32], take_back: TakeBack) {
    call!(CUPTI.cuptiActivityRegisterCallbacks(lend => Lend, take_back => TakeBack));
    for kind in kinds {
        call!(CUPTI.cuptiActivityEnable(*kind => u32));
    }
}

/// Takes CUPTI's buffers as PyTorch's profiler does, and drops the records of these kinds.
pub fn start(kinds: &[u32]) {
    start_with(kinds, drop_records);
}

/// Makes ranges of each shape, and prints CUPTI's marker records. CUPTI must be the NVTX tool.
pub fn markers() {
    let gpu = Gpu::open();
    start_with(&[MARKER], print_markers);
    let number = std::hint::black_box(7);
    {
        scope!("fixed");
        scope!("formatted {number}");
        scope!("fixed", domain = "engine");
        scope!("formatted {number}", domain = "engine");
    }
    gpu_annotate::start!("started").end();
    gpu_annotate::start!("started", domain = "engine").end();
    gpu.wait();
    flush();
}

/// Replays a graph of two kernels twice by node and then twice whole, and prints CUPTI's records.
pub fn switch_to_whole_graphs() {
    let gpu = Gpu::open();
    start_with(&[KERNEL, WHOLE_GRAPH], print_durations);
    let stream = gpu.stream();
    let graph = stream.capture(|| {
        stream.spin(10_000_000);
        stream.spin(20_000_000);
    });
    let executable = graph.instantiate();
    call!(CUPTI.cuptiActivityDisable(WHOLE_GRAPH => u32));
    (0..2).for_each(|_| stream.run(&executable));
    call!(CUPTI.cuptiActivityEnable(WHOLE_GRAPH => u32));
    (0..2).for_each(|_| stream.run(&executable));
    gpu.wait();
    flush();
}
