//! Tests that the examples compute the right results, and that their phases reach each tool.

mod prometheus;

use gpu_annotate_tests::cargo::example;
use gpu_annotate_tests::run::everywhere;
use gpu_annotate_tests::{Run, Tool};

#[test]
fn pipeline() {
    everywhere(
        || Run::program(example("pipeline")),
        |timeline, outcome| {
            assert!(
                outcome
                    .stdout
                    .ends_with("heat before 3139700, after 3139700\n")
            );
            assert!(timeline.paths().contains(
                &"pipeline::main > pipeline::compute > iteration 4 > plate:Plate::sweep".into()
            ));
        },
    );
}

#[test]
fn server() {
    everywhere(
        || Run::program(example("server")),
        |timeline, outcome| {
            assert!(
                outcome
                    .stdout
                    .starts_with("request 0: 9592 primes\nrequest 1: 17984 primes\n")
            );
            assert!(timeline.is_balanced());
            assert_eq!(
                ["server:request 11", "server::count_primes", "part"]
                    .map(|title| timeline.count(title)),
                [1, 12, 48]
            );
        },
    );
}

#[test]
fn log_handler() {
    let outcome = Run::program(example("log_handler")).under_all().succeed();
    assert_eq!(outcome.stdout, "200 iterations; the middle is at 20000.0\n");
    assert_eq!(
        Tool::ALL.map(|tool| outcome.timeline(tool).count("solver:MatMult")),
        [400, 200, 200]
    );
}

#[test]
fn inference() {
    let idle = Run::program(example("inference")).succeed().stdout;
    everywhere(
        || Run::program(example("inference")),
        |timeline, outcome| {
            assert_eq!((&outcome.stdout, idle.lines().count()), (&idle, 8));
            assert_eq!(
                [
                    "server:serve",
                    "model:layer 3",
                    "server:classified request 7"
                ]
                .map(|title| timeline.count(title)),
                [8, 8, 1]
            );
        },
    );
}

#[test]
fn cuda_pipeline_runs_or_says_what_is_missing() {
    let outcome = Run::program(example("cuda_pipeline")).finish();
    if outcome.status.success() {
        assert!(outcome.stdout.starts_with("4194304 of 4194304"));
    } else {
        outcome.complains(&[
            "cuda_pipeline: ",
            if outcome.stderr.contains("NVRTC") {
                "not found"
            } else {
                "CUDA driver"
            },
        ]);
    }
}
