//! `sync`, `pause` and `resume`, with stand-ins for the runtimes.

use gpu_annotate_tests::{Outcome, Run, Tool};

const CUDA: &[&str] = &["libcuda.so.1"];
const HIP: &[&str] = &["libhsa-runtime64.so.1", "libamdhip64.so.6"];

/// Returns a run with these stand-ins. `how` is `load`, or `start` to also start the runtime.
fn run(libraries: &[&str], how: &str) -> Run {
    let run = Run::scenario("device");
    let paths: Vec<_> = libraries
        .iter()
        .map(|name| run.install("device", name).display().to_string())
        .collect();
    run.args([paths.join(" "), how.into()])
}

fn calls(outcome: &Outcome) -> String {
    outcome
        .log("device")
        .calls
        .iter()
        .map(|call| call.name.as_str())
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn sync_waits_inside_a_nested_range() {
    let cuda = run(CUDA, "start").under_all().succeed();
    assert_eq!(
        calls(&cuda),
        "cuCtxSynchronize cuCtxSynchronize cuProfilerStop cuProfilerStart"
    );
    let hip = run(HIP, "start").under_all().succeed();
    assert_eq!(calls(&hip), "hipDeviceSynchronize hipDeviceSynchronize");
    for (outcome, tool) in [&cuda, &hip]
        .into_iter()
        .flat_map(|outcome| Tool::ALL.map(|tool| (outcome, tool)))
    {
        assert_eq!(
            outcome.timeline(tool).paths(),
            [
                "synced",
                "synced > device sync",
                "~elsewhere",
                "device sync",
                "cpu",
                "plain"
            ]
        );
    }
    let alone = run(CUDA, "start").under(Tool::Nvtx).succeed();
    assert_eq!(
        alone.log("").lines(&["push", "pop", "cuCtxSynchronize"])[..5],
        [
            "push synced",
            "push device sync",
            "cuCtxSynchronize",
            "pop",
            "pop"
        ]
    );
}

#[test]
fn the_variable_syncs_every_range_on_threads_with_a_context() {
    let paths = run(CUDA, "start")
        .under(Tool::Nvtx)
        .env("GPU_ANNOTATE_SYNC", " On")
        .succeed()
        .timeline(Tool::Nvtx)
        .paths();
    assert_eq!(paths[4..], ["cpu", "plain", "plain > device sync"]);
}

#[test]
fn no_runtime_is_loaded_or_started() {
    for libraries in [CUDA, HIP] {
        let loaded = run(libraries, "load").under_all().succeed();
        assert_eq!(
            (
                calls(&loaded).as_str(),
                loaded.timeline(Tool::Nvtx).count("device sync")
            ),
            ("", 0)
        );
        assert!(loaded.stdout.starts_with("ok, ok"));

        let run = Run::scenario("device").under_all().env("LD_DEBUG", "files");
        for name in libraries {
            run.install("device", name);
        }
        let folder = run.path("");
        let loader_log = run.env("LD_LIBRARY_PATH", folder).succeed().stderr;
        assert!(loader_log.contains("libnvtx_tool") && !loader_log.contains(libraries[0]));
    }
}

#[test]
fn idle_and_off_never_wait() {
    assert_eq!(
        calls(&run(CUDA, "start").succeed()),
        "cuProfilerStop cuProfilerStart"
    );
    assert_eq!(
        calls(
            &run(CUDA, "start")
                .under_all()
                .env("GPU_ANNOTATE", "off")
                .succeed()
        ),
        ""
    );
}

#[test]
fn a_graph_capture_is_left_alone() {
    assert!(
        !calls(
            &run(CUDA, "start")
                .under(Tool::Nvtx)
                .env("STAND_IN_MODE", "capturing")
                .succeed()
        )
        .contains("Synchronize")
    );
}

#[test]
fn errors_are_reported_once_or_returned() {
    let cuda = run(CUDA, "start")
        .under(Tool::Nvtx)
        .env("STAND_IN_ERROR", "700")
        .succeed();
    cuda.complains(&["cuCtxSynchronize", "700"]);
    assert!(
        cuda.stdout
            .starts_with("cuProfilerStop returned error 700, cuProfilerStart returned error 700")
    );
    let amd = run(HIP, "start")
        .under(Tool::Roctx)
        .env("STAND_IN_ERROR", "5")
        .succeed();
    amd.complains(&["hipDeviceSynchronize", "error 5"]);
    assert!(
        amd.stdout.starts_with(
            "roctxProfilerPause returned error 5, roctxProfilerResume returned error 5"
        )
    );
}

#[test]
fn a_pause_stops_the_recorder_and_roctx_and_all_calls_stay_balanced() {
    let together = Run::scenario("paused").under_all().succeed();
    for outcome in [
        &together,
        &Run::scenario("paused").under(Tool::Recorder).succeed(),
    ] {
        let timeline = outcome.timeline(Tool::Recorder);
        assert_eq!(
            timeline.paths(),
            [
                "around",
                "around > into the pause",
                "~started before",
                "around > !shown"
            ]
        );
        assert!(timeline.spans.iter().all(|span| span.values.is_empty()));
    }
    for (tool, spans) in [(Tool::Nvtx, 7), (Tool::Roctx, 4)] {
        let timeline = together.timeline(tool);
        assert!(timeline.is_balanced() && timeline.spans.len() == spans);
    }
    assert_eq!(
        together
            .log("roctx")
            .lines(&["roctxProfilerPause", "roctxProfilerResume"]),
        ["roctxProfilerPause", "roctxProfilerResume"]
    );
}
