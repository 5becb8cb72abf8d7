//! Which CUDA contexts `pause` and `resume` reach.

use crate::{device_calls, installed, steps};
use gpu_annotate_tests::{Run, Tool};

fn with_driver(words: &str) -> Run {
    installed(steps(words), "device", &["libcuda.so.1"])
}

fn started(words: &str) -> Run {
    with_driver(&format!("load:libcuda.so.1 start-device {words} retains"))
}

#[test]
fn a_thread_with_no_context_reaches_the_active_ones() {
    for run in [
        started("thread{ pause resume }"),
        started("thread{ pause resume }").under(Tool::Nvtx),
    ] {
        let outcome = run.succeed();
        assert_eq!(
            device_calls(&outcome),
            ["cuProfilerStop 7", "cuProfilerStart 7"]
        );
        assert_eq!(outcome.stdout + &outcome.stderr, "retains 1\n");
    }
}

#[test]
fn every_device_is_reached_once_and_the_thread_keeps_its_context() {
    let run = started("pause sync{ } thread{ resume }").under(Tool::Nvtx);
    let outcome = run.env("STAND_IN_MODE", "two-devices").succeed();
    assert_eq!(
        device_calls(&outcome),
        [
            "cuProfilerStop 7",
            "cuProfilerStop 6",
            "cuCtxSynchronize 7",
            "cuProfilerStart 6",
            "cuProfilerStart 7"
        ]
    );
    assert_eq!(outcome.stdout, "retains 2\n");
}

const TOO_EARLY: [&str; 4] = [
    "resume pause resume load:libcuda.so.1 start-device",
    "resume load:libcuda.so.1 start-device pause",
    "load:libcuda.so.1 resume resume start-device",
    "load:libcuda.so.1 init-cuda resume thread{ pause }",
];

#[test]
fn a_call_that_comes_before_any_context_is_reported_once() {
    for words in TOO_EARLY {
        for run in [
            with_driver(words).under(Tool::Nvtx),
            with_driver(words).env("CUDA_INJECTION64_PATH", "nsys.so"),
            with_driver(words).env("NV_NSIGHT_INJECTION_PORT_BASE", "49152"),
        ] {
            let outcome = run.succeed();
            outcome.complains(&["resume()", "CUDA context"]);
            assert!(!outcome.stdout.contains("error"));
        }
    }
}

#[test]
fn without_a_tool_or_without_cuda_there_is_no_word_and_no_error() {
    let mut runs = Vec::from(TOO_EARLY.map(with_driver));
    runs.push(with_driver("pause resume").under(Tool::Nvtx));
    runs.push(started("pause resume").env("STAND_IN_ERROR", "700"));
    for run in runs {
        let outcome = run.succeed();
        assert!(outcome.stderr.is_empty() && !outcome.stdout.contains("error"));
    }
}
