//! CUDA programs for the feature `cupti`. They run on a GPU, or on the tests' stand-in.

mod cuda;
mod measured;
mod scenarios;
mod traps;

use cuda::Gpu;

/// Prints `name=nanoseconds` for each range.
fn print_device_times() {
    for row in gpu_annotate::summary().rows() {
        println!("{}={}", row.name(), row.device_time.as_nanos());
    }
}

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    let workload = match arguments[..] {
        ["late_and_idle"] => return traps::late_and_idle(),
        ["busy_capture", last_ms] => return traps::busy_capture(last_ms.parse().unwrap()),
        ["long_standby"] => return traps::long_standby(),
        ["earlier_client"] => return traps::earlier_client(),
        ["host_only"] => return scenarios::host_only(),
        ["capture"] => return scenarios::capture(),
        ["later_client"] => traps::later_client,
        ["plain"] => measured::plain,
        ["two_streams"] => measured::two_streams,
        ["cublas"] => measured::cublas,
        ["graph"] => measured::graph,
        ["short_kernels"] => measured::short_kernels,
        ["kinds"] => scenarios::kinds,
        ["threads"] => scenarios::threads,
        ["polls"] => scenarios::polls,
        ["paused"] => scenarios::paused,
        ["snapshot"] => scenarios::snapshot,
        ["fork"] => scenarios::fork,
        ["exit_while_running"] => scenarios::exit_while_running,
        ["hundred"] => scenarios::hundred,
        _ => panic!("no such workload: {arguments:?}"),
    };
    gpu_annotate::scope!("main");
    workload(&Gpu::open());
}
