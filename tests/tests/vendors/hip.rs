//! Which threads wait for a HIP device, and when.

use crate::{device_calls, installed, steps};
use gpu_annotate_tests::{Outcome, Tool};

const LIBRARIES: [&str; 2] = ["libhsa-runtime64.so.1", "libamdhip64.so.6"];

fn syncing(words: &str, mode: &str, preload: &str) -> Outcome {
    let [hsa, hip] = LIBRARIES;
    let run = steps(&format!("load:{hsa} load:{hip} start-device {words}"));
    installed(run, "device", &LIBRARIES)
        .under(Tool::Roctx)
        .env("GPU_ANNOTATE_SYNC", "1")
        .env("STAND_IN_MODE", mode)
        .env("LD_PRELOAD", preload)
        .succeed()
}

#[test]
fn the_variable_stalls_only_threads_that_have_used_hip() {
    // A preloaded library's thread-local storage is allocated differently.
    for preload in ["", LIBRARIES[1]] {
        for (words, waits) in [
            ("scope{ }", 1),
            ("thread{ scope{ } scope{ } }", 0),
            ("thread{ scope{ } hip-error scope{ } }", 1),
            ("thread{ sync{ } }", 1),
            ("scope{ } fork{ sync{ } }", 1),
        ] {
            let outcome = syncing(words, "", preload);
            assert_eq!(device_calls(&outcome).len(), waits, "{words} {preload}");
        }
    }
}

#[test]
fn a_graph_capture_is_left_alone_and_asking_leaves_no_error() {
    let outcome = syncing(
        "scope{ } sync{ } thread{ sync{ } } hip-error",
        "capturing",
        "",
    );
    assert_eq!(
        outcome.timeline(Tool::Roctx).paths(),
        ["scope", "sync", "sync"]
    );
    assert_eq!(outcome.stdout + &outcome.stderr, "hip error 0\n");
}

#[test]
fn an_error_that_the_program_has_yet_to_read_is_kept() {
    let outcome = syncing("scope{ } sync{ } hip-error sync{ }", "unread-error", "");
    assert_eq!(outcome.stdout, "hip error 719\n");
    assert_eq!(device_calls(&outcome).len(), 1);
    outcome.complains(&["`sync`", "719"]);
}
