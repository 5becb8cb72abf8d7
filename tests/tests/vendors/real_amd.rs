//! AMD's real `libroctx64` and HIP runtime.

use gpu_annotate_tests::cargo::example;
use gpu_annotate_tests::vendor_tool;
use gpu_annotate_tests::{Build, Run, Tool};

/// Hooks the real library as rocprof does, and sets rocprof's environment variable.
fn traced(run: Run) -> Run {
    run.env("LD_LIBRARY_PATH", vendor_tool("ROCTX_LIB"))
        .env("LD_PRELOAD", Build::On.file("roctx_tracer"))
        .env("ROCTRACER_DOMAIN", "roctx")
}

#[test]
fn a_tracer_on_the_real_library_sees_what_the_model_says() {
    for seed in 1..=3 {
        let outcome = traced(Run::scenario(&format!("random {seed}"))).succeed();
        assert_eq!(
            outcome.timeline(Tool::Roctx).paths_with_overlaps(),
            outcome.stdout.lines().collect::<Vec<_>>()
        );
    }
}

#[test]
fn calls_that_the_old_library_lacks_are_left_out() {
    let outcome = traced(Run::program(example("log_handler"))).succeed();
    let timeline = outcome.timeline(Tool::Roctx);
    assert_eq!(
        (
            timeline.count("solver:MatMult"),
            timeline.is_balanced(),
            &outcome.stderr[..]
        ),
        (400, true, "")
    );
    assert_eq!(
        traced(Run::scenario("streams"))
            .succeed()
            .timeline(Tool::Roctx)
            .spans
            .len(),
        6
    );
}

#[test]
fn the_library_is_loaded_on_request_only() {
    let run = |scenario| Run::scenario(scenario).env("LD_LIBRARY_PATH", vendor_tool("ROCTX_LIB"));
    assert_eq!(run("boot").succeed().stdout, "threads 1 loaded false\n");
    let status = run("status").env("GPU_ANNOTATE", "roctx").succeed().stdout;
    assert!(
        status.contains("roctx: attached; the library is libroctx64.so.4"),
        "{status}"
    );
}

#[test]
fn sync_and_pause_leave_a_loaded_hip_runtime_unstarted() {
    let outcome = Run::scenario("device")
        .args([vendor_tool("HIP_LIB").join("libamdhip64.so"), "load".into()])
        .env("GPU_ANNOTATE_SYNC", "1")
        .under_all()
        .succeed();
    // HSA_STATUS_ERROR_NOT_INITIALIZED
    assert_eq!(
        (&outcome.stdout[..], outcome.complaints()),
        ("ok, ok\nhsa 0x100b\n", vec![])
    );
    assert_eq!(
        ["synced", "device sync"].map(|title| outcome.timeline(Tool::Roctx).count(title)),
        [1, 0]
    );
}
