//! Workloads that time themselves by CUDA's events, for `tools/gpu-check` to compare with the recorder.

use crate::cuda::{Gpu, Stream};
use gpu_annotate::scope;
use std::time::Instant;

/// A kernel's duration. The gaps between kernels, which events include, are well under 2% of it.
const KERNEL_NS: u64 = 1_000_000;
const ROUNDS: usize = 20;

/// The duration of a first kernel, which keeps the stream busy until the host has launched the rest.
const HEAD_START_NS: u64 = 200_000_000;

/// Runs `launch`, which makes `items` work items, several times between events on each stream.
fn measure(gpu: &Gpu, streams: &[&Stream], items: usize, launch: impl Fn()) {
    // The first launch loads code.
    launch();
    gpu.wait();

    for stream in streams {
        stream.spin(HEAD_START_NS);
    }
    let events = || Vec::from_iter(streams.iter().map(|stream| stream.record_event()));
    let before = events();
    {
        scope!("measured");
        for _ in 0..ROUNDS {
            launch();
        }
    }
    let after = events();
    gpu.wait();

    let by_events: f64 = std::iter::zip(&before, &after)
        .map(|(before, after)| before.nanoseconds_until(after))
        .sum();
    let summary = gpu_annotate::summary();
    let row = summary.get("", "measured").expect("nothing is recorded");
    println!("events_ns={by_events:.0}");
    println!("device_ns={}", row.device_time.as_nanos());
    println!("launched={}", (1 + ROUNDS) * items + streams.len());
}

pub fn plain(gpu: &Gpu) {
    let stream = gpu.stream();
    measure(gpu, &[&stream], 1, || stream.spin(KERNEL_NS));
}

pub fn two_streams(gpu: &Gpu) {
    let (first, second) = (gpu.stream(), gpu.stream());
    measure(gpu, &[&first, &second], 2, || {
        first.spin(KERNEL_NS);
        second.spin(2 * KERNEL_NS);
    });
}

pub fn cublas(gpu: &Gpu) {
    let stream = gpu.stream();
    let multiply = stream.multiplier();
    // Only cuBLAS knows how many kernels a product takes, but a graph of one shows it.
    let items = stream.capture(&multiply).work_items();
    measure(gpu, &[&stream], items, multiply);
}

pub fn graph(gpu: &Gpu) {
    let stream = gpu.stream();
    let graph = stream.capture(|| {
        for _ in 0..3 {
            stream.spin(KERNEL_NS);
        }
    });
    let executable = graph.instantiate();
    measure(gpu, &[&stream], graph.work_items(), || {
        stream.run(&executable)
    });
}

/// Prints the time of a run of 10 µs kernels, to compare with and without `kernels`.
pub fn short_kernels(gpu: &Gpu) {
    const KERNELS: usize = 50_000;
    let stream = gpu.stream();
    stream.spin(1);
    gpu.wait();

    let began = Instant::now();
    for _ in 0..KERNELS / 10 {
        scope!("step");
        for _ in 0..10 {
            stream.spin(10_000);
        }
    }
    gpu.wait();
    println!("wall_ns={}", began.elapsed().as_nanos());
    println!("launched={}", 1 + KERNELS);
}
