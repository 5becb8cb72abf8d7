//! Counts the instructions that an annotation adds. Counts do not depend on the machine's load, so
//! this section fails if a target is missed.

use crate::support::{
    OURS, RECORDED_SHAPES, SUBJECT, callgrind, collected, do_nothing_tool, table,
};
use std::collections::BTreeMap;
use std::path::Path;

const ROUNDS: u32 = 10_000;
const OURS_IN_DOMAIN: &str = "gpu-annotate, named domain";
const SHAPES: [&str; 7] = ["call", "leaf", "four", "loop", "async", "mark", "formatted"];

/// For each library: its name, its unannotated baseline, and the shapes that it cannot annotate.
const PEERS: [(&str, &str, &[&str]); 10] = [
    (OURS, "plain", &[]),
    (OURS_IN_DOMAIN, "plain", &[]),
    ("C API", "plain C", &["async", "formatted"]),
    ("nvtx3.hpp", "plain C", &["async", "formatted"]),
    ("nvtx 2.0", "plain", &[]),
    ("nvtx 1.3", "plain", &[]),
    ("tracing", "plain", &[]),
    ("tracy-client", "plain", &["async", "formatted"]),
    ("puffin", "plain", &["async", "mark"]),
    ("fastrace", "plain", &["formatted"]),
];
/// How many of [`PEERS`], from the start, speak NVTX.
const NVTX_PEERS: usize = 6;

type Added = BTreeMap<(&'static str, &'static str), f64>;

fn count(peer: &str, shape: &str, tool: Option<&Path>) -> f64 {
    let run = callgrind(&SUBJECT).args(["count", shape, &ROUNDS.to_string(), peer]);
    let run = tool
        .into_iter()
        .fold(run, |run, tool| run.env("NVTX_INJECTION64_PATH", tool));
    collected(&run.succeed()) / f64::from(ROUNDS)
}

fn measure(title: &str, peers: usize, tool: Option<&Path>) -> Added {
    table(title, &[&["Library"], &SHAPES[..]].concat());
    let (mut added, mut plain) = (Added::new(), BTreeMap::new());
    for (peer, base, lacks) in &PEERS[..peers] {
        let cells = SHAPES.map(|shape| {
            if lacks.contains(&shape) {
                return String::new();
            }
            let plain = plain
                .entry((base, shape))
                .or_insert_with(|| count(base, shape, None));
            added
                .entry((peer, shape))
                .or_insert((count(peer, shape, tool) - *plain).round())
                .to_string()
        });
        println!("| {peer} | {} |", cells.join(" | "));
    }
    added
}

fn is_ahead(added: &Added, shape: &str) -> bool {
    let others = added
        .iter()
        .filter(|((peer, other), _)| !peer.starts_with(OURS) && *other == shape);
    others
        .map(|(_, count)| count)
        .all(|count| added[&(OURS, shape)] < *count)
}

pub fn run() {
    let idle = measure(
        "Instructions added with nobody listening",
        PEERS.len(),
        None,
    );
    let (_folder, tool) = do_nothing_tool();
    let active = measure(
        "Instructions added under an NVTX tool that does nothing",
        NVTX_PEERS,
        Some(&tool),
    );

    assert!(
        idle[&(OURS, "call")] <= 6.0,
        "an idle range adds more than 6 instructions"
    );
    assert!(
        idle[&(OURS, "mark")] < idle[&(OURS, "call")],
        "an idle mark costs as much as a range"
    );
    for shape in SHAPES {
        assert!(
            is_ahead(&idle, shape),
            "a peer is as cheap when idle, in the shape {shape}"
        );
    }
    for ours in [OURS, OURS_IN_DOMAIN] {
        let added = active[&(ours, "call")];
        assert!(added > idle[&(ours, "call")], "the tool was not attached");
        assert!(
            added <= 70.0,
            "{ours}: a range under a tool adds more than 70 instructions"
        );
    }
    assert!(
        is_ahead(&active, "formatted"),
        "a peer is as cheap with a formatted name"
    );
    recorded();
    late_fields();
}

/// Counts the instructions of a range with one `record!` on it.
fn late_fields() {
    table(
        "Instructions added with a late field",
        &["Shape", "Idle", "Recorded"],
    );
    for shape in ["late field", "handle"] {
        let plain = count_recorded("count", "off", shape, "plain");
        let [idle, recorded] = ["auto", "trace"]
            .map(|request| (count_recorded("count", request, shape, OURS) - plain).round());
        println!("| {shape} | {idle} | {recorded} |");
        assert!(
            idle <= 14.0 && idle < recorded && recorded <= 2200.0,
            "{shape} is over its limits"
        );
    }
}

/// The instruction limits for each of [`RECORDED_SHAPES`] while recording, paused and in standby.
const LIMITS: [[f64; 3]; 7] = [
    [128.0, 30.0, 20.0],
    [250.0, 22.0, 22.0],
    [222.0, 12.0, 12.0],
    [218.0, 12.0, 12.0],
    [222.0, 18.0, 18.0],
    [286.0, 22.0, 22.0],
    [675.0, 22.0, 22.0],
];

/// Counts the instructions of one round on the annotating thread. All rounds fit in the thread's
/// buffer, so the count includes no decoding.
fn count_recorded(mode: &str, request: &str, shape: &str, peer: &str) -> f64 {
    const ROUNDS: u32 = 2000;
    let run = callgrind(&SUBJECT).args([mode, shape, &ROUNDS.to_string(), peer]);
    collected(&run.env("GPU_ANNOTATE", request).succeed()) / f64::from(ROUNDS)
}

fn recorded() {
    table(
        "Instructions added with the recorder",
        &["Shape", "Recorded", "Paused", "Standby"],
    );
    let mut missed = Vec::new();
    for (shape, limits) in RECORDED_SHAPES.into_iter().zip(LIMITS) {
        let plain = count_recorded("count", "off", shape, "plain");
        let states = [
            ("count", "trace"),
            ("count paused", "trace"),
            ("count", "standby"),
        ];
        let added = states
            .map(|(mode, request)| (count_recorded(mode, request, shape, OURS) - plain).round());
        println!("| {shape} | {} | {} | {} |", added[0], added[1], added[2]);
        assert!(added[0] > added[1], "nothing was recorded");
        if added
            .iter()
            .zip(limits)
            .any(|(added, limit)| *added > limit)
        {
            missed.push((shape, limits));
        }
    }
    assert!(missed.is_empty(), "over their limits: {missed:?}");
}
