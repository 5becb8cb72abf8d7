//! `diff` on pairs of real recordings.

use super::made_up::{assert_fits_screen, assert_gate};
use crate::support::{assert_line, command};
use gpu_annotate_tests::{Outcome, repository};

fn gate(old: &str, new: &str) -> Outcome {
    let files = [old, new].map(|name| repository(&format!("tests/h100/nsys/{name}.sqlite.gz")));
    let outcome = command("diff --fail-above 10% --skip step=1")
        .args(files)
        .finish();
    assert_fits_screen(&outcome.stdout);
    outcome
}

#[test]
fn a_graph_passes_and_the_way_back_fails() {
    let outcome = gate("torch-eager", "torch-graph");
    let text = &outcome.stdout;
    assert!(
        text.starts_with("The median `step` is 8.6 times as fast"),
        "{text}"
    );
    assert_line(text, &["The kernels are the same."]);
    assert_line(text, &["attention", "same, now in a graph"]);
    assert_gate(outcome, 0, &["sample", "same, but waits longer"]);
    assert_gate(
        gate("torch-graph", "torch-eager"),
        1,
        &["forward", "slower: mean"],
    );
}

#[test]
fn loading_ahead_is_explained_by_the_wait_that_went() {
    let outcome = gate("torch-train", "torch-train-ahead");
    assert_gate(
        outcome,
        0,
        &["less time", "The kernels are the same.", "`log` waits less"],
    );
}
