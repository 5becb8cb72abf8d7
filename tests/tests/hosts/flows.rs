//! Tests flow arrows, captures and snapshots with Perfetto's own trace processor.

use crate::captures::quietly;
use crate::host::{self, RECORDED, RING, STANDBY};
use gpu_annotate_tests::Outcome;
use gpu_annotate_tests::readers::perfetto;

const ARROWS: &str = "select source.name || ' -> ' || target.name from flow
    join slice source on source.id = slice_out join slice target on target.id = slice_in
    order by target.ts";

/// Returns the arrows that Perfetto finds in the concatenation of all the host's traces.
fn arrows(outcome: &Outcome) -> Vec<String> {
    let traces = outcome.traces().into_iter();
    let joined: Vec<_> = traces
        .flat_map(|path| std::fs::read(path).unwrap())
        .collect();
    let [arrows] = perfetto::query(&joined, [ARROWS]);
    arrows
}

const REQUEST: &str =
    "flow-mark:0 flow-mark:9 thread { flow:0 } thread { flow-start:0 } stream:1 { flow:0 }";
const ITS_ARROWS: [&str; 3] = [
    "flow mark -> flow",
    "flow -> flow start",
    "flow start -> flow",
];

#[test]
fn a_request_is_followed_across_threads_and_streams() {
    assert_eq!(arrows(&quietly(RECORDED, REQUEST)), ITS_ARROWS);
}

#[test]
fn a_capture_has_the_arrows_that_lie_within_it() {
    let script = format!("flow:0 push:a capture:a.pftrace {{ pop {REQUEST} push:b }} flow:0");
    assert_eq!(arrows(&quietly(STANDBY, &script)), ITS_ARROWS);
}

#[test]
fn a_snapshot_of_a_ring_that_has_wrapped_has_its_arrows() {
    let script = format!("scope {{ start {{ flood:300000 }} {REQUEST} snapshot:a.pftrace }}");
    let run = host::prepare(RING, &script).env("GPU_ANNOTATE_LIMIT", "1M");
    assert_eq!(arrows(&run.succeed()), ITS_ARROWS);
}

#[test]
fn joined_processes_do_not_join_their_flows() {
    let outcome = quietly(
        RECORDED,
        "flow:1 fork { flow-mark:1 } spawn { flow-start:1 } flow:1",
    );
    assert_eq!(arrows(&outcome), ["flow -> flow"]);
}

#[test]
fn a_span_is_linked_to_its_parent_and_to_what_it_follows_from() {
    let arrows = arrows(&quietly(RECORDED, "spans"));
    assert_eq!(arrows[0], "parent -> child", "{arrows:?}");
    assert!(
        arrows.len() >= 2 && arrows[1].contains("-> follow"),
        "{arrows:?}"
    );
}

#[test]
fn a_file_that_reached_its_limit_opens_without_a_fault() {
    let run = host::prepare(
        RECORDED,
        &format!("{REQUEST} flush scope {{ flood:200000 }}"),
    );
    let outcome = run.env("GPU_ANNOTATE_LIMIT", "1M").succeed();
    assert_eq!(arrows(&outcome), ITS_ARROWS);
}
