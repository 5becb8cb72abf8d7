//! The right values of the recordings from an H100, whose kernels spin for known times.

use super::{assert_near, h100, list};
use crate::support::{assert_line, command, json, row};
use serde_json::json;

#[test]
fn replayed_nodes_are_charged_to_the_ranges_of_their_capture() {
    let report = json(h100("nsys/graph-node"), "--tree");
    for (name, time) in [
        ("decode step", 37.2),
        ("attention", 20.1),
        ("mlp", 16.1),
        ("head", 1.02),
    ] {
        assert_near(&row(&report, name)["device_ns"], time);
    }
    assert_eq!(row(&report, "capture")["device_ns"], 0);
    let tree = list(&report["tree"]);
    let head = tree
        .iter()
        .find(|node| node["name"] == "head" && node["device_ns"] != 0)
        .unwrap();
    assert_eq!(
        tree[head["parent"].as_u64().unwrap() as usize]["name"],
        "decode step"
    );

    let kin = json(h100("nsys/graph_kin-node"), "");
    assert_near(&row(&kin, "left")["device_ns"], 3.0);
    assert_near(&row(&kin, "right")["device_ns"], 1.8);
    assert_line(
        &kin["notes"].to_string(),
        &["39 replayed graph nodes have no known origin"],
    );
    assert_line(
        &json(h100("nsys/graph"), "")["notes"].to_string(),
        &["--cuda-graph-trace=node"],
    );
}

#[test]
fn a_skipped_capture_still_gets_its_replays() {
    let run = command("report --format json --skip").args(["decode step=10"]);
    let outcome = run.args([h100("nsys/graph-node")]).succeed();
    let report = serde_json::from_str(&outcome.stdout).unwrap();
    assert_near(&row(&report, "attention")["device_ns"], 10.0);
    assert_eq!(row(&report, "attention")["calls"], 0);
}

#[test]
fn the_flame_graph_has_captured_ranges() {
    let run = command("report --flamegraph out.svg").args([h100("nsys/graph-node")]);
    let outcome = run.succeed();
    let picture = std::fs::read_to_string(outcome.folder().join("out.svg")).unwrap();
    assert_line(&picture, &["<title>attention (20,0"]);
}

#[test]
fn helper_threads_work_for_the_range_that_waits_for_them() {
    for name in ["nsys/threads", "traces/threads"] {
        let report = json(h100(name), "");
        assert_near(&row(&report, "forward")["device_ns"], 30.0);
        assert_near(&row(&report, "forward")["inferred_device_ns"], 30.0);
    }
    let report = json(h100("nsys/torch-train"), "--idle");
    for (name, time) in [("backward", 193.0), ("forward", 98.0), ("step", 241.0)] {
        assert_near(&row(&report, name)["device_ns"], time);
    }
    assert_eq!(row(&report, "forward")["inferred_device_ns"], 0);
    assert_near(&row(&report, "log")["wait_ns"], 46.0);
}

#[test]
fn work_of_no_range_names_its_thread_and_the_fix() {
    let report = json(h100("nsys/tasks"), "");
    assert_near(&report["caveats"]["unattributed_ns"], 75.0);
    assert_line(
        &report["notes"].to_string(),
        &["launched by thread `main`", "`per_poll`"],
    );
}

#[test]
fn every_kind_of_wait_is_found() {
    let report = json(h100("nsys/waits"), "--idle");
    for name in [
        "stream sync",
        "context sync",
        "event sync",
        "pageable download",
        "free",
    ] {
        assert_near(&row(&report, name)["wait_ns"], 30.0);
    }
    assert_near(&row(&report, "pageable upload")["wait_ns"], 76.0);
    assert_near(&row(&report, "full queue")["wait_ns"], 15.5);
    for name in ["pinned download", "pinned upload", "polling"] {
        assert_eq!(row(&report, name)["wait_ns"], 0);
    }

    let wait = &json(h100("nsys/starve"), "")["waits"][0];
    assert_near(&wait["total_ns"], 99.9);
    assert_eq!(
        json!([wait["name"], wait["call"], wait["calls"], wait["bytes"]]),
        json!(["sample", "cuMemcpyDtoHAsync_v2", 20, 160])
    );
    let text = command("report --idle")
        .args([h100("nsys/starve")])
        .succeed()
        .stdout;
    assert_line(
        &text,
        &[
            "sample",
            "99.9 ms",
            "20",
            "cuMemcpyDtoHAsync_v2",
            "160 B, pageable",
        ],
    );
}

#[test]
fn memory_has_its_peak_and_its_leaks() {
    const MIB: u64 = 1 << 20;
    let report = json(h100("nsys/memory"), "");
    assert_eq!(report["memory"][0]["peak_bytes"], 1024 * MIB);
    assert_eq!(row(&report, "load weights")["retained_bytes"], 512 * MIB);
    assert_eq!(row(&report, "grow cache")["retained_bytes"], 160 * MIB);
    assert_eq!(row(&report, "attention")["allocated_bytes"], 5 * 256 * MIB);
    assert_eq!(row(&report, "attention")["retained_bytes"], 0);
    assert_eq!(row(&report, "attention")["peak_bytes"], 1024 * MIB);
}

#[test]
fn a_fault_comes_first() {
    let text = command("report")
        .args([h100("nsys/fault")])
        .succeed()
        .stdout;
    assert!(
        text.starts_with("cuStreamSynchronize returned error 700 (illegal address) in `last`."),
        "{text}"
    );
}

#[test]
fn the_overview_says_what_to_fix_first() {
    for (name, step, [time, busy], warm_up, kind, culprit, waiter) in [
        (
            "starve",
            "step",
            [7.5, 5.0],
            0,
            "starved",
            "tokenize",
            Some("sample"),
        ),
        (
            "torch-train",
            "step",
            [62.0, 40.0],
            0,
            "starved",
            "load batch",
            Some("log"),
        ),
        (
            "torch-eager",
            "step",
            [31.0, 2.6],
            0,
            "launch_bound",
            "forward",
            None,
        ),
        (
            "candle",
            "decode",
            [7.2, 2.4],
            1,
            "launch_bound",
            "Llama::forward",
            None,
        ),
        (
            "graph-node",
            "decode step",
            [1.9, 1.86],
            0,
            "device_bound",
            "attention",
            None,
        ),
    ] {
        let overview = &json(h100(&format!("nsys/{name}")), "")["overview"];
        assert_near(&overview["step_ns"], time);
        assert_near(&overview["busy_ns"], busy);
        let first = &overview["findings"][0];
        assert_eq!(
            json!([
                overview["step"],
                overview["warm_up_steps"],
                first["kind"],
                first["name"],
                first["wait"]["name"]
            ]),
            json!([step, warm_up, kind, culprit, waiter])
        );
    }
}

#[test]
fn the_profiler_is_suspected_where_graphs_are_traced_by_node() {
    let text = command("report")
        .args([h100("nsys/torch-graph")])
        .succeed()
        .stdout;
    assert_line(&text, &["The profiler itself may be the cause"]);
}
