//! What becomes of the records of programs that run on the simulated GPU.

use crate::support::{device_work, figure, messages, on_releases, on_stand_in, program, recorded};
use gpu_annotate_tests::trace::Trace;
use gpu_annotate_tests::{Outcome, Run, sorted};

fn run(workload: &str) -> Outcome {
    let outcome = on_stand_in(recorded(workload)).succeed();
    assert_eq!(messages(&outcome), [""; 0]);
    outcome
}

#[test]
fn work_of_every_kind_is_named_and_charged_in_each_release() {
    for run in on_releases(|| recorded("kinds")) {
        let outcome = run.succeed();
        assert_eq!(messages(&outcome), [""; 0]);
        for (range, nanoseconds) in [
            ("transfers", 32_100),
            ("outer", 1_032_100),
            ("graph_capture", 0),
            ("graph_launch", 900),
            ("cublas", 1_000_000),
        ] {
            assert_eq!(figure(&outcome, range), nanoseconds, "{range}");
        }

        let trace = outcome.trace();
        let work = device_work(&trace).into_iter().map(|span| {
            let (track, values) = (span.track.as_ref().unwrap(), span.values());
            format!("{track}: {}, {} ns, {values}", span.title, span.duration())
        });
        assert_eq!(
            sorted(work),
            [
                "CUDA 0 stream 13: ampere_sgemm_128x64_nn, 500000 ns, block=0x0x0 grid=0x0x0",
                "CUDA 0 stream 13: splitKreduce<float> | cublasLt::splitKreduce<float, 32>, 500000 ns, block=0x0x0 grid=0x0x0",
                "CUDA 0 stream 13: test::spin, 1000000 ns, block=32x1x1 grid=2x3x1",
                "CUDA 0 stream 13: test::spin, 400 ns, block=32x1x1 grid=2x3x1",
                "CUDA 0 stream 13: test::spin, 400 ns, block=32x1x1 grid=2x3x1",
                "CUDA 0 stream 13: test::spin, 50 ns, block=32x1x1 grid=2x3x1",
                "CUDA 0 stream 13: test::spin, 50 ns, block=32x1x1 grid=2x3x1",
                "CUDA 0 stream 14: copy host to device, 100 ns, bytes=100",
                "CUDA 0 stream 14: copy peer to peer, 2000 ns, bytes=2000",
                "CUDA 0 stream 14: memset, 30000 ns, bytes=30000",
            ]
        );
    }
}

#[test]
#[cfg(feature = "vendor")]
fn perfetto_has_an_arrow_from_each_launch_and_one_clock() {
    let trace = std::fs::read(&run("kinds").traces()[0]).unwrap();
    let [arrows, outside] = gpu_annotate_tests::readers::perfetto::query(
        &trace,
        [
            "select caller.name || ' > ' || launch.name || ' > ' || work.name from flow
             join slice launch on launch.id = slice_out join slice work on work.id = slice_in
             join slice caller on caller.id = launch.parent_id order by launch.ts, work.ts",
            "select work.name from slice work join track on track.id = work.track_id, slice main
             where track.name like 'CUDA %' and main.name = 'main'
             and main.track_id in (select id from thread_track)
             and (work.ts < main.ts or work.ts + work.dur > main.ts + main.dur + 1000000)",
        ],
    );
    assert_eq!(
        arrows,
        [
            "outer > cuLaunchKernel > test::spin",
            "transfers > cuMemcpyHtoDAsync_v2 > copy host to device",
            "transfers > cuMemcpyPeerAsync > copy peer to peer",
            "transfers > cuMemsetD8Async > memset",
            "graph_launch > cuGraphLaunch > test::spin",
            "graph_launch > cuGraphLaunch > test::spin",
            "cublas > cuLaunchKernel > ampere_sgemm_128x64_nn",
            "cublas > cuLaunchKernel > splitKreduce<float> | cublasLt::splitKreduce<float, 32>",
        ]
    );
    assert_eq!(outside, [""; 0]);
}

#[test]
fn work_is_charged_to_the_thread_that_launched_it() {
    let outcome = run("threads");
    assert_eq!(figure(&outcome, "threads::short"), 6000);
    assert_eq!(figure(&outcome, "threads::long"), 6_000_000);
    assert_eq!(device_work(&outcome.trace()).len(), 12_001);
    let note = "belongs to no range: 1, 777 ns";
    assert!(outcome.stderr.contains(note), "{}", outcome.stderr);
}

#[test]
fn work_is_charged_to_the_future_that_was_being_polled() {
    let outcome = run("polls");
    assert_eq!(figure(&outcome, "polls::first"), 3);
    assert_eq!(figure(&outcome, "polls::second"), 300);
}

#[test]
fn what_is_launched_in_a_pause_is_left_out() {
    let outcome = run("paused");
    assert_eq!(figure(&outcome, "around"), 20_000_101);
    assert_eq!(device_work(&outcome.trace()).len(), 3);
}

#[test]
fn a_capture_holds_what_was_launched_in_it() {
    let run = Run::program(program()).args(["capture"]);
    let run = run.env("GPU_ANNOTATE", "standby,kernels");
    let outcome = on_stand_in(run).succeed();
    assert_eq!(outcome.stdout, "10\n200\n");
    for (file, nanoseconds) in [("first.pftrace", 10), ("second.pftrace", 200)] {
        let trace = Trace::read(&outcome.folder().join(file));
        let durations = Vec::from_iter(device_work(&trace).iter().map(|span| span.duration()));
        assert_eq!(durations, [nanoseconds]);
    }
}

#[test]
fn a_snapshot_holds_the_latest_kernels() {
    let run = recorded("snapshot").env("GPU_ANNOTATE", "ring,kernels");
    let outcome = on_stand_in(run).succeed();
    let trace = Trace::read(&outcome.folder().join("ring.pftrace"));
    assert_eq!(device_work(&trace).len(), 100);
}

#[test]
fn an_exit_waits_a_little_for_running_work_and_counts_the_rest() {
    let outcome = run("exit_while_running");
    let trace = outcome.trace();
    let durations = Vec::from_iter(device_work(&trace).iter().map(|span| span.duration()));
    assert_eq!(durations, [100_000_000]);
    let note = "with zero, reversed or impossible times, left out: 1.";
    assert!(outcome.stderr.contains(note), "{}", outcome.stderr);
}

#[test]
fn records_without_times_are_counted() {
    let run = recorded("hundred").env("STAND_IN_MODE", "untimed");
    let outcome = on_stand_in(run).succeed();
    assert_eq!(device_work(&outcome.trace()).len(), 90);
    let note = "with zero, reversed or impossible times, left out: 10.";
    assert!(outcome.stderr.contains(note), "{}", outcome.stderr);
}

/// The simulated GPU fails a capture with 901 after a wait, as a real one does.
#[test]
fn sync_spares_a_capture_that_cupti_or_the_ranges_stream_reveals() {
    for (setting, workload, result_and_waits) in [
        ("summary,kernels", "sync_in_capture", [0, 1]),
        ("summary", "sync_on_stream_in_capture", [0, 1]),
        ("summary", "sync_in_capture", [901, 2]),
    ] {
        let run = recorded("known").args([workload]);
        let outcome = on_stand_in(run.env("GPU_ANNOTATE", setting)).succeed();
        let found = ["result", "waits"].map(|key| figure(&outcome, key));
        assert_eq!(found, result_and_waits, "{workload} with {setting}");
    }
}
