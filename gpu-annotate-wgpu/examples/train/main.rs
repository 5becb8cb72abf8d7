//! Device time on every range, for real compute passes. Any Vulkan driver will do, even Mesa's
//! lavapipe, which needs no GPU.
//!
//! ```sh
//! GPU_ANNOTATE=trace,tree cargo run --manifest-path gpu-annotate-wgpu/Cargo.toml --example train
//! ```

mod gpu;

use gpu::{Gpu, labelled};
use gpu_annotate::{range, scope};
use gpu_annotate_wgpu::{CommandEncoder, Timer};
use std::time::Duration;

/// Simulates the program's work on the host.
fn compute_for(milliseconds: u64) {
    std::thread::sleep(Duration::from_millis(milliseconds));
}

fn layer(gpu: &Gpu, encoder: &mut CommandEncoder, name: &str, groups: u32) {
    compute_for(4);
    gpu.dispatch(&mut encoder.begin_compute_pass(&labelled(name)), groups);
}

#[range("forward")]
fn forward(gpu: &Gpu, encoder: &mut CommandEncoder) {
    layer(gpu, encoder, "attention", 60);
    layer(gpu, encoder, "mlp", 40);
}

#[range("backward")]
fn backward(gpu: &Gpu, encoder: &mut CommandEncoder) {
    let mut encoder = encoder.scope("gradients");
    layer(gpu, &mut encoder, "mlp grad", 60);
    layer(gpu, &mut encoder, "attention grad", 90);
}

/// Simulates loading, which overlaps the device's work.
#[range("load next batch")]
fn load_next() {
    compute_for(12);
}

#[range("step")]
fn step(gpu: &Gpu, timer: &Timer) {
    let mut encoder = timer.create_command_encoder(&Default::default());
    forward(gpu, &mut encoder);
    backward(gpu, &mut encoder);
    timer.submit([encoder.finish()]);
    load_next();

    scope!("wait");
    gpu.wait();
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let gpu = Gpu::open(gpu_annotate_wgpu::features)?;
    let timer = Timer::new(&gpu.device, &gpu.queue);
    for _ in 0..3 {
        step(&gpu, &timer);
    }
    Ok(())
}
