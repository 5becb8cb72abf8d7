//! Tracked allocations: correct ones, and ones with a planted fault.

use crate::cuda::Gpu;
use crate::on_another_thread;
use gpu_annotate::{Device, memory, scope};

const BYTES: usize = 1024;
const GPU: Device = Device::Cuda(0);

/// A correct program that tracks in every way that could make the sanitizer report an error.
pub fn allocations() {
    let host = vec![0u8; BYTES];
    memory::track("before CUDA", Device::Host, host.as_ptr(), BYTES).unwrap();

    let gpu = Gpu::start();
    let buffers = [(); 4].map(|()| gpu.allocate(BYTES));
    let odd_name = "wéights\t".repeat(20);
    memory::track("weights", GPU, buffers[0], BYTES).unwrap();
    memory::track(&odd_name, GPU, buffers[1], BYTES).unwrap();
    memory::track("a part", GPU, buffers[2] + 256, 256).unwrap();
    on_another_thread(|| memory::track("never released", GPU, buffers[3], BYTES)).unwrap();

    // Memory stays valid and initialised, whatever is tracked and released.
    memory::release("weights");
    for buffer in buffers {
        scope!("use", sync);
        gpu.launch(c"add_one", buffer);
        gpu.launch(c"add_one", buffer + 256);
        assert_eq!(gpu.read(buffer), 1);
        gpu.free(buffer);
    }
    memory::release(&odd_name);
    memory::release("a part");
    gpu.finish();
    println!("active={}", u8::from(gpu_annotate::is_active()));
}

fn planted_buffer(gpu: &Gpu) -> u64 {
    let buffer = gpu.allocate(BYTES);
    memory::track("planted_buffer", GPU, buffer, BYTES).unwrap();
    buffer
}

pub fn leak() {
    let gpu = Gpu::start();
    gpu.launch(c"add_one", planted_buffer(&gpu));
    gpu.finish();
}

pub fn overrun() {
    let gpu = Gpu::start();
    gpu.launch(c"add_one", planted_buffer(&gpu) + BYTES as u64);
    println!("error={}", gpu.wait_for_error());
}
