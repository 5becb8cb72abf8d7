//! CUDA programs for the feature `cupti`, chosen by the arguments. `tools/gpu-check` runs them on a
//! GPU, and the tests run those of `measured`, `scenarios` and `traps` on the stand-in.

mod client;
mod cuda;
mod earlier;
mod known;
mod library;
mod measured;
mod overhead;
mod scenarios;
mod summary;
mod traps;

use cuda::Gpu;

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    match arguments[..] {
        ["late_and_idle"] => traps::late_and_idle(),
        ["busy_capture", last_ms] => traps::busy_capture(last_ms.parse().unwrap()),
        ["signalled_captures"] => traps::signalled_captures(),
        ["long_standby"] => traps::long_standby(),
        ["earlier_client"] => traps::earlier_client(),
        ["graph_from_standby"] => earlier::graph_from_standby(),
        ["before_first_annotation"] => earlier::before_first_annotation(),
        ["host_only"] => scenarios::host_only(),
        ["capture"] => scenarios::capture(),
        ["switch_to_whole_graphs"] => client::switch_to_whole_graphs(),
        ["markers"] => client::markers(),
        ["known", name] => {
            gpu_annotate::mark!("start");
            known_workload(name)(&Gpu::open());
        }
        ["floor", graphs, name] => {
            let gpu = Gpu::open();
            match graphs {
                "whole" => client::start(&[client::KERNEL, client::WHOLE_GRAPH]),
                _ => client::start(&[client::KERNEL]),
            }
            workload(name)(&gpu);
        }
        [name] => {
            gpu_annotate::scope!("main");
            workload(name)(&Gpu::open());
        }
        _ => panic!("no such workload: {arguments:?}"),
    }
}

fn workload(name: &str) -> fn(&Gpu) {
    match name {
        "later_client" => traps::later_client,
        "graph_from_pause" => earlier::graph_from_pause,
        "graph_beyond_ring" => earlier::graph_beyond_ring,
        "plain" => measured::plain,
        "two_streams" => measured::two_streams,
        "cublas" => measured::cublas,
        "graph" => measured::graph,
        "short_kernels" => measured::short_kernels,
        "empty_kernels" => overhead::empty_kernels,
        "long_graph" => overhead::long_graph,
        "kinds" => scenarios::kinds,
        "threads" => scenarios::threads,
        "polls" => scenarios::polls,
        "paused" => scenarios::paused,
        "snapshot" => scenarios::snapshot,
        "fork" => scenarios::fork,
        "exit_while_running" => scenarios::exit_while_running,
        "hundred" => scenarios::hundred,
        _ => panic!("no such workload: {name}"),
    }
}

/// These workloads run with no range around them, as the recordings in tests/h100 did.
fn known_workload(name: &str) -> fn(&Gpu) {
    match name {
        "graph" => |gpu| known::graphs::graph(gpu, 20),
        "graph-sampled" => |gpu| known::graphs::graph(gpu, 240),
        "graph_kin" => known::graphs::graph_kin,
        "sync_in_capture" => |gpu| known::graphs::sync_in_capture(gpu, false),
        "sync_on_stream_in_capture" => |gpu| known::graphs::sync_in_capture(gpu, true),
        "threads" => known::host::helper_threads,
        "tasks" => known::host::tasks,
        "starve" => known::waits::starve,
        "waits" => known::waits::waits,
        "memory" => known::resources::memory,
        "streams" => known::resources::streams,
        "fault" => known::failures::fault,
        "hang" => known::failures::hang,
        "refused" => known::failures::refused,
        _ => panic!("no such workload: {name}"),
    }
}
