//! Workloads in which a profiler's overhead shows most. Each prints `ns=`, the time of its unit.

use crate::cuda::{Gpu, Kernel};
use gpu_annotate::scope;
use std::time::Instant;

/// Runs `round` once to warm up, and prints the median of the next rounds, divided by `units`.
fn print_median(rounds: usize, units: u128, round: impl Fn()) {
    round();
    let mut times = Vec::from_iter((0..rounds).map(|_| {
        let began = Instant::now();
        round();
        began.elapsed().as_nanos() / units
    }));
    times.sort();
    println!("ns={}", times[rounds / 2]);
}

/// The unit is one launch of a kernel that does nothing, with a range around every ten.
pub fn empty_kernels(gpu: &Gpu) {
    const LAUNCHES: u128 = 10_000;
    let stream = gpu.stream();
    print_median(7, LAUNCHES, || {
        for _ in 0..LAUNCHES / 10 {
            scope!("layer");
            (0..10).for_each(|_| stream.launch(Kernel::Empty, 0));
        }
        stream.wait();
    });
}

/// The unit is one replay of a graph, and the wait for it. The graph has the shape of a small language
/// model's decoding step: 800 kernels of about 3 µs.
pub fn long_graph(gpu: &Gpu) {
    /// One period of the recorder's sampling, so that each round has the same share of samples.
    const REPLAYS: u128 = 128;
    let stream = gpu.stream();
    let graph = stream.capture(|| {
        for _ in 0..16 {
            scope!("layer");
            (0..50).for_each(|_| stream.launch(Kernel::Mlp, 2000));
        }
    });
    let executable = graph.instantiate();
    print_median(1, REPLAYS, || {
        for _ in 0..REPLAYS {
            scope!("step");
            stream.run(&executable);
            stream.wait();
        }
    });
}
