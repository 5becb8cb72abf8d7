//! The range that the recorder, and only the recorder, gets for each call of a `per_poll` function.

use gpu_annotate_tests::{Kind, Run, Tool, cargo};
use serde_json::Value;

const MS: u64 = 1_000_000;

#[test]
fn the_report_has_the_true_calls_with_their_latency_and_device_time() {
    let recorded = Run::scenario("polled_calls")
        .under(Tool::Recorder)
        .succeed();
    let report = Run::program(cargo::command())
        .args(["report", "--format", "json"])
        .args(recorded.traces())
        .succeed();
    let report: Value = serde_json::from_str(&report.stdout).unwrap();
    let figures = |kind: &str| {
        let mut rows = report["rows"].as_array().unwrap().iter();
        let row = rows.find(|row| row["name"] == "request" && row["kind"] == kind);
        let row = row.unwrap_or_else(|| panic!("no row of kind {kind} in {report}"));
        ["calls", "total_ns", "device_ns"].map(|key| row[key].as_u64().unwrap())
    };
    let [calls, latency, device_time] = figures("overlapping");
    let [polls, poll_time, device_time_of_polls] = figures("range");
    assert_eq!((calls, polls), (5, 20));
    assert_eq!((device_time, device_time_of_polls), (20_000, 20_000));
    assert!(latency >= 5 * 30 * MS + poll_time, "{latency} {poll_time}");
    // `Summary::get` gives one row for a name, and must not add the calls to their own polls.
    assert_eq!(recorded.stdout, format!("20 {poll_time} 20000\n"));
}

#[test]
fn a_call_ends_when_it_finishes_panics_or_is_cancelled() {
    let run = || Run::scenario("polled_endings");
    for run in [run().under(Tool::Recorder), run().under_all()] {
        let timeline = run.succeed().timeline(Tool::Recorder);
        let mut paths = timeline.paths_with_overlaps();
        paths.retain(|path| path.starts_with(['~', '!']));
        assert_eq!(
            paths,
            [
                "~finished",
                "!finished but not dropped []",
                "~cancelled",
                r#"!suspended ["cancelled"]"#,
                "~panicking",
                "!panicked but not dropped []",
                "~outer",
                "~inner",
                "!done []",
            ]
        );
        let calls = timeline
            .spans
            .iter()
            .filter(|span| span.kind == Kind::Start);
        let last_steps =
            Vec::from_iter(calls.map(|call| call.values.get("step").map(String::as_str)));
        assert_eq!(
            last_steps,
            [Some("2"), Some("1"), Some("2"), None, Some("2")]
        );
    }
}

#[test]
fn vendors_get_only_the_polls_even_beside_the_recorder() {
    let outcome = Run::scenario("polled_calls").under_all().succeed();
    for tool in [Tool::Nvtx, Tool::Roctx] {
        assert_eq!(outcome.timeline(tool).paths(), ["request"; 20], "{tool:?}");
    }
}
