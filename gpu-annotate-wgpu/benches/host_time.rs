//! The host's time for each pass, beside plain wgpu and wgpu-profiler.
//!
//! It is the processor time of the thread that encodes, submits and polls, in the median of many
//! frames. The three take turns, so that a busy machine slows them alike.
//!
//! ```sh
//! GPU_ANNOTATE=trace cargo bench --manifest-path gpu-annotate-wgpu/Cargo.toml
//! ```

#[path = "../examples/train/gpu.rs"]
mod gpu;

use gpu::{Gpu, labelled};
use gpu_annotate_wgpu::Timer;
use wgpu_profiler::GpuProfiler;

const FRAMES: usize = 301;

fn thread_time_ns() -> i64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: the pointer is valid.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    time.tv_sec * 1_000_000_000 + time.tv_nsec
}

fn plain_frame(gpu: &Gpu, passes: usize) {
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    for _ in 0..passes {
        gpu.dispatch(&mut encoder.begin_compute_pass(&labelled("pass")), 0);
    }
    gpu.queue.submit([encoder.finish()]);
    gpu.wait();
}

fn our_frame(gpu: &Gpu, timer: &Timer, passes: usize) {
    let mut encoder = timer.create_command_encoder(&Default::default());
    for _ in 0..passes {
        gpu.dispatch(&mut encoder.begin_compute_pass(&labelled("pass")), 0);
    }
    timer.submit([encoder.finish()]);
    gpu.wait();
}

fn their_frame(gpu: &Gpu, profiler: &mut GpuProfiler, passes: usize) {
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    for _ in 0..passes {
        let query = profiler.begin_pass_query("pass", &mut encoder);
        let descriptor = wgpu::ComputePassDescriptor {
            label: Some("pass"),
            timestamp_writes: query.compute_pass_timestamp_writes(),
        };
        gpu.dispatch(&mut encoder.begin_compute_pass(&descriptor), 0);
        profiler.end_query(&mut encoder, query);
    }
    profiler.resolve_queries(&mut encoder);
    gpu.queue.submit([encoder.finish()]);
    profiler.end_frame().unwrap();
    gpu.wait();
    let times = profiler.process_finished_frame(gpu.queue.get_timestamp_period());
    assert_eq!(times.unwrap().len(), passes);
}

fn main() {
    assert!(gpu_annotate::is_active(), "set GPU_ANNOTATE=trace");
    let gpu = Gpu::open(gpu_annotate_wgpu::features).unwrap();
    let timer = Timer::new(&gpu.device, &gpu.queue);
    let mut profiler = GpuProfiler::new(&gpu.device, Default::default()).unwrap();

    println!("Passes a frame   Plain  wgpu-profiler    Ours  Ours / wgpu-profiler");
    for passes in [1, 10, 100, 1000] {
        let mut times = [const { Vec::new() }; 3];
        for turn in 0..3 * FRAMES {
            // Each round starts with another, since a frame pays for some of the one before it.
            let index = (turn + turn / 3) % 3;
            let began = thread_time_ns();
            match index {
                0 => plain_frame(&gpu, passes),
                1 => their_frame(&gpu, &mut profiler, passes),
                _ => our_frame(&gpu, &timer, passes),
            }
            times[index].push(thread_time_ns() - began);
        }
        let [plain, theirs, ours] = times.map(|mut times| {
            times.sort_unstable();
            times[FRAMES / 2] as f64 / 1000.0 / passes as f64
        });
        let ratio = ours / theirs;
        println!("{passes:14} {plain:4.1} µs {theirs:11.1} µs {ours:4.1} µs {ratio:21.2}");
    }
}
