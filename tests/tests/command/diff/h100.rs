//! `diff` on pairs of real recordings.

use super::made_up::{assert_fits_screen, assert_gate};
use crate::support::{assert_line, command, json, number, with_file};
use gpu_annotate_tests::{Outcome, repository};

fn gate(old: &str, new: &str, options: &str) -> Outcome {
    let files = [old, new].map(|name| repository(&format!("tests/h100/nsys/{name}.sqlite.gz")));
    let outcome = command(&format!("diff --fail-above 10% {options}"))
        .args(files)
        .finish();
    assert_fits_screen(&outcome.stdout);
    outcome
}

#[test]
fn a_graph_passes_and_the_way_back_fails() {
    let outcome = gate("torch-eager", "torch-graph", "--skip step=1");
    let text = &outcome.stdout;
    assert!(
        text.starts_with("The median `step` is 8.6 times as fast"),
        "{text}"
    );
    assert_line(text, &["The kernels are the same."]);
    assert_line(text, &["attention", "same, now in a graph"]);
    assert_gate(outcome, 0, &["sample", "same, but waits longer"]);
    assert_gate(
        gate("torch-graph", "torch-eager", "--skip step=1"),
        1,
        &["forward", "slower: mean"],
    );
}

#[test]
fn loading_ahead_is_explained_by_the_wait_that_went() {
    let outcome = gate("torch-train", "torch-train-ahead", "--skip step=1");
    assert_line(&outcome.stdout, &["The median `step`", "less time"]);
    assert_gate(outcome, 0, &["kernels are the same.", "`log` waits less"]);
}

#[test]
fn a_graph_that_is_timed_whole_has_not_lost_its_kernels() {
    assert_gate(gate("graph-node", "graph", ""), 0, &["No row is slower"]);
}

/// The release before waits, helper threads and captures saved less device time for the same profile.
#[test]
fn a_baseline_of_an_earlier_release_passes_its_own_profile() {
    let profile = repository("tests/h100/nsys/threads.sqlite.gz");
    let mut report = json(&profile, "");
    for list in ["rows", "kernels"] {
        for row in report[list].as_array_mut().unwrap() {
            row["device_ns"] = 1000.into();
            row["inferred_device_ns"] = 0.into();
            for sample in row["samples"].as_array_mut().unwrap() {
                sample.as_object_mut().unwrap().remove("run");
                sample["device_mean_ns"] = 100.into();
            }
        }
    }
    let process = &mut report["processes"][0];
    process["ended_ns"] = (number(process, "began_ns") + 30_000_000).into();
    let diff = with_file(
        command("diff --fail-above 10% old.json"),
        "old.json",
        report.to_string(),
    );
    assert_gate(diff.args([profile]).finish(), 0, &["No row is slower"]);
}
