//! Programs whose graphs and streams are older than the recording that shows them.

use crate::cuda::{Executable, Gpu, Kernel, Stream};
use gpu_annotate::capture::{self, Capture};
use gpu_annotate::{mark, scope};
use std::ffi::c_void;

/// More than are traced by node at first, so that sampling takes part.
const REPLAYS: u32 = 20;

/// Captures a graph in which `attention` takes 30 µs, and `mlp` 10.
fn model(stream: &Stream<'_>) -> Executable {
    scope!("capture");
    let graph = stream.capture(|| {
        scope!("layer");
        {
            scope!("attention");
            stream.launch(Kernel::Attention, 30_000);
        }
        scope!("mlp");
        stream.launch(Kernel::Mlp, 10_000);
    });
    graph.instantiate()
}

fn replay(stream: &Stream<'_>, executable: &Executable) {
    for _ in 0..REPLAYS {
        scope!("step");
        stream.run(executable);
        stream.wait();
    }
}

/// Prints the device times of a capture that begins after the graph was made and replayed.
pub fn graph_from_standby() {
    capture::standby().unwrap();
    mark!("start");
    let gpu = Gpu::open();
    let stream = gpu.stream();
    let executable = model(&stream);
    replay(&stream, &executable);

    let capture = Capture::start("later.pftrace").unwrap();
    replay(&stream, &executable);
    for row in capture.finish().unwrap().rows() {
        println!("{}={}", row.name(), row.device_time.as_nanos());
    }
}

pub fn graph_from_pause(gpu: &Gpu) {
    let stream = gpu.stream();
    gpu_annotate::pause().unwrap();
    let executable = model(&stream);
    replay(&stream, &executable);
    gpu_annotate::resume().unwrap();
    replay(&stream, &executable);
    crate::summary::print_device_times();
}

/// Makes enough events between the capture and the replays to wrap a ring of 1 MiB.
pub fn graph_beyond_ring(gpu: &Gpu) {
    let stream = gpu.stream();
    let executable = model(&stream);
    for _ in 0..100_000 {
        scope!("filler");
    }
    replay(&stream, &executable);
    crate::summary::print_device_times();
}

/// Makes the stream and the executable before the first annotation, and names a handle that is no stream.
pub fn before_first_annotation() {
    let gpu = Gpu::open();
    let stream = gpu.stream();
    let old = stream.capture(|| stream.launch(Kernel::Norm, 5_000));
    let old = old.instantiate();

    gpu_annotate::Stream::cuda(stream.handle as *mut c_void).named("early");
    gpu_annotate::Stream::cuda(0x1234 as *mut c_void).named("no stream");
    let new = model(&stream);
    for executable in [&new, &old, &new] {
        replay(&stream, executable);
    }
    crate::summary::print_device_times();
}
