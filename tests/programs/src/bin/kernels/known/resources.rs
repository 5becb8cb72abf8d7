//! Device memory, and streams with names.

use crate::cuda::{Gpu, Kernel};
use gpu_annotate::{Device, Stream, memory::Tracked, scope};

const MS: u64 = 1_000_000;
const MIB: usize = 1 << 20;

/// Allocates up to 1,024 MiB, and never frees the weights or the cache. Only the weights are tracked.
pub fn memory(gpu: &Gpu) {
    let stream = gpu.stream();
    let weights = {
        scope!("load weights");
        gpu.allocate(512 * MIB)
    };
    let _tracked = Tracked::new("weights", Device::Cuda(0), weights, 512 * MIB);
    for _ in 0..5 {
        scope!("step");
        let activations = {
            scope!("forward");
            let activations = stream.allocate(128 * MIB);
            stream.launch(Kernel::Mlp, MS / 2);
            activations
        };
        {
            scope!("attention");
            let scores = stream.allocate(256 * MIB);
            stream.launch(Kernel::Attention, MS / 2);
            stream.free(scores);
        }
        {
            scope!("grow cache");
            gpu.allocate(32 * MIB);
        }
        stream.free(activations);
        stream.wait();
    }
}

/// Uploads on one named stream while another computes.
pub fn streams(gpu: &Gpu) {
    const BYTES: usize = 128 * MIB;
    let (compute, copies) = (gpu.stream(), gpu.stream());
    Stream::cuda(compute.handle).named("compute");
    Stream::cuda(copies.handle).named("copies");
    gpu_annotate::name_device(Device::Cuda(0), "prefill");
    let (memory, pinned) = (gpu.allocate(BYTES), gpu.allocate_pinned(BYTES));
    for _ in 0..5 {
        scope!("step");
        {
            scope!("upload");
            copies.upload(memory, pinned, BYTES);
        }
        {
            scope!("prepare");
            compute.launch(Kernel::Norm, MS);
        }
        compute.follow(&copies);
        {
            scope!("compute");
            compute.launch(Kernel::Mlp, 3 * MS);
        }
        compute.wait();
    }
}
