//! Profiles that lack events, or end while the program runs.

use super::export::{Export, id};
use super::{assert_note, command, lines};
use serde_json::{Value, json};

const NVTX_WARNING: &str = "Not all NVTX events might have been collected.";
const SECOND: u64 = 1_000_000_000;

fn ending(report: &Value) -> Vec<String> {
    lines(&report["processes"], "pid ending")
}

/// The recording's last range is open, and the session goes on for a while.
fn hang(duration: u64) -> Export {
    let (mut export, uptime) = (Export::default(), 900 * SECOND);
    export.add(
        "ANALYSIS_DETAILS",
        &format!("duration={duration}; startTime={uptime}"),
    );
    export.push(id(1, 1), 10, 50, "done", "");
    export.push(id(1, 1), uptime + 60, uptime + 60, "request", "");
    export
}

#[test]
fn after_a_loss_nothing_is_said_about_where_the_process_stood() {
    let mut export = hang(4 * SECOND + 400);
    export.diagnose(1, NVTX_WARNING);
    // The device's records outlast the ranges.
    for (launch, time) in [(1, 1000), (2, 9000)] {
        export.call(id(1, 1), time, time + 10, launch, "cudaLaunchKernel");
        export.kernel(1, time + 20, time + 30, launch, "");
    }
    let found = export.report("--idle");
    assert_eq!(ending(&found), ["1 cut_off"]);
    assert_note(&found, NVTX_WARNING);
    assert_eq!(found["processes"][0]["open"], json!([]));
    let rows = lines(&found["rows"], "name device_ns starved_ns");
    assert_eq!(rows, ["done 0 0", "request 0 0"]);
    assert_eq!(found["devices"][0]["late_ns"], 0);
    let text = command(export.in_folder().path(), "report x.sqlite").stdout;
    assert!(
        text.contains("Cut off") && !text.contains("stood"),
        "{text}"
    );
}

#[test]
fn warnings_about_children_without_ranges_are_ignored() {
    let mut export = Export::small();
    export.kernel(3, 40, 140, 0, "");
    for child in [2, 3] {
        export.diagnose(child, NVTX_WARNING);
        export.diagnose(
            child,
            "No NVTX events collected. Does the process use NVTX?",
        );
    }
    let found = export.report("");
    assert_eq!(ending(&found), ["1 unknown", "3 unknown"]);
    assert!(!found["notes"].to_string().contains("NVTX"));
}

#[test]
fn a_range_that_is_open_when_the_duration_ends_lasts_until_then() {
    let mut export = hang(3 * SECOND + 400);
    export.recorded_with("RUN_DURATION_MS", "3000");
    export.diagnose(1, NVTX_WARNING);
    let found = export.report("");
    assert_eq!(ending(&found), ["1 unknown"]);
    let open = &found["processes"][0]["open"][0]["ranges"];
    assert_eq!(lines(open, "name open_for_ns"), ["request 3000000340"]);
}

#[test]
fn dropped_kernels_are_lost_whatever_the_severity() {
    for message in [
        "Number of incomplete CUPTI events dropped: \t11. Incomplete events appear when",
        "CUPTI dropped 11 records. Some CUPTI events might be missing.",
    ] {
        let mut export = Export::small();
        export.diagnose(1, message);
        let found = export.report("");
        assert_eq!(ending(&found), ["1 cut_off"]);
        assert_note(&found, "Lost: 11 events");
    }
}

#[test]
fn records_without_times_are_invalid_and_no_idle_time() {
    let mut export = Export::default();
    for (launch, [start, end]) in
        (1..).zip([[5000, 5100], [0, 0], [5102, 0], [0, 5150], [5102, 5200]])
    {
        export.call(
            id(1, 1),
            4000 + launch,
            4001 + launch,
            launch,
            "cudaLaunchKernel",
        );
        export.kernel(1, start, end, launch, "");
    }
    let found = export.report("--idle");
    assert_eq!(
        lines(&found["devices"], "busy_ns late_ns queued_ns unknown_ns"),
        ["198 0 2 0"]
    );
    assert_eq!(found["caveats"]["invalid_work"], 3);
}
