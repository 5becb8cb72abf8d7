//! PyTorch for ROCm must not be mistaken for a profiler.

use crate::{installed, steps};
use gpu_annotate_tests::{Build, Run, Tool};

/// PyTorch defines `rocprofiler_configure`, and its profiler sets these variables.
fn with_pytorch(words: &str, how: &str) -> Run {
    let run = steps(&format!("load:libtorch_cpu.so {words}"));
    let torch = run.install("rocprof_sys", "libtorch_cpu.so");
    let run = installed(run, "roctx_new", &["librocprofiler-sdk-roctx.so.1"])
        .env(
            "ROCPROFILER_REGISTER_LIBRARY",
            "/opt/rocm/lib/librocprofiler-sdk.so",
        )
        .env("ROCPROFILER_REGISTER_FORCE_LOAD", "1");
    if how == "preloaded" {
        run.env("LD_PRELOAD", torch)
    } else {
        run
    }
}

#[test]
fn pytorch_is_no_profiler() {
    for how in ["linked", "preloaded"] {
        let outcome = with_pytorch("mark:a active loaded:roctx", how).succeed();
        assert_eq!(outcome.stdout, "active false\nloaded false\n");
        assert_eq!(outcome.stderr, "");
    }
    let child_of_pytorch = steps("active")
        .env("ROCPROFILER_REGISTER_LIBRARY", "sdk.so")
        .succeed();
    assert_eq!(
        child_of_pytorch.stdout + &child_of_pytorch.stderr,
        "active false\n"
    );
}

#[test]
fn nor_does_it_hide_one() {
    let paths = |run: Run| run.succeed().timeline(Tool::Roctx).paths();
    let program = || with_pytorch("start:a thread{ end }", "linked");
    assert_eq!(
        paths(program().env("ROCPROF_MARKER_API_TRACE", "1")),
        ["~a"]
    );
    assert_eq!(paths(program().env("ROCP_TOOL_ATTACH", "1")), ["~a"]);

    let rocprof_sys = program().env("LD_PRELOAD", Build::On.file("rocprof_sys"));
    let as_marks = paths(rocprof_sys.env("STAND_IN_MODE", "rocprof-sys"));
    assert_eq!(as_marks, ["!a (start 1)", "!a (end 1)"]);

    let rocprof = installed(program(), "roctx_old", &["libroctx64.so.4"]);
    let log = rocprof
        .env("ROCTRACER_DOMAIN", "roctx")
        .succeed()
        .log("roctx");
    assert!(log.calls.len() == 2 && log.calls[0].domain.contains("libroctx64"));
}
