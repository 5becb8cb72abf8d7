//! Several profiles on one clock: dates, shifts, and the captures of one process.

use super::export::{Export, id};
use super::{command, lines, report};
use crate::support::{fixture, number};
use serde_json::Value;

const DATE: u64 = 1_798_875_671_000_000_000;
const SECOND: u64 = 1_000_000_000;

fn began(report: &Value) -> Vec<u64> {
    let processes = report["processes"].as_array().unwrap().iter();
    processes.map(|it| number(it, "began_ns")).collect()
}

/// One range of one process, from 10 ns to 50 ns after `start`.
fn one_range(pid: u64, start: u64) -> Export {
    let mut export = Export::default();
    export.push(id(pid, pid), start + 10, start + 50, "step", "");
    export
}

#[test]
fn a_profile_with_no_date_begins_with_the_others() {
    let mut dated = one_range(1, 0);
    dated.began_at(DATE);
    let folder = Export::all_in_folder([dated, one_range(2, 7 * SECOND)]);
    let folder = folder.path();
    let both = report(folder, ".");
    assert_eq!(began(&both), [DATE + 10; 2]);
    assert!(
        both["problems"]
            .to_string()
            .contains("when it was recorded")
    );
    assert_eq!(command(folder, "merge . -o all").status, Some(0));
    assert_eq!(began(&report(folder, "all")), [DATE + 10; 2]);

    let trace = fixture("format-2/device.pftrace");
    let starts = began(&report(folder, &format!("1.sqlite {}", trace.display())));
    assert!(starts[0].abs_diff(starts[1]) < SECOND, "{starts:?}");
}

#[test]
fn the_users_shift_is_kept_and_the_date_is_added_once() {
    for (added_to_rows, stated_shift, expected) in [
        (5 * SECOND, true, DATE + 5 * SECOND),
        (DATE, true, DATE),
        (DATE + 5 * SECOND, true, DATE + 5 * SECOND),
        (DATE, false, DATE),
    ] {
        let mut export = one_range(1, added_to_rows);
        export.began_at(DATE);
        if stated_shift {
            let row = format!("name='EXPORT_CONFIG_TIME_SHIFT'; value='{added_to_rows}'");
            export.add("META_DATA_EXPORT", &row);
        }
        assert_eq!(began(&export.report("")), [expected + 10]);
    }
}

/// A capture in which the device is never idle. Each uses the same correlation id.
fn capture(session: &str, start: u64, name: &str) -> Export {
    let mut export = Export::default();
    export.began_at(DATE + start);
    export.recorded_with("PROFILING_SESSION_UUID", session);
    export.push(id(1, 1), 10, 140, name, "");
    export.call(id(1, 1), 20, 30, 1, "cudaLaunchKernel");
    export.kernel(1, 40, 140, 1, "");
    export
}

#[test]
fn the_captures_of_one_session_are_one_process_with_gaps() {
    let captures = [(7, "c"), (0, "a"), (3, "b")];
    let captures = captures.map(|(start, name)| capture("one", start * SECOND, name));
    let folder = Export::all_in_folder(captures);
    assert_eq!(command(folder.path(), "merge . -o all").status, Some(0));
    for files in [".", "all"] {
        let found = report(folder.path(), &format!("{files} --idle"));
        assert_eq!(began(&found), [DATE + 10], "{files}");
        assert_eq!(found["processes"][0]["ended_ns"], DATE + 7 * SECOND + 140);
        let rows = lines(&found["rows"], "name calls device_ns");
        assert_eq!(rows, ["a 1 100", "b 1 100", "c 1 100"], "{files}");
        let devices = lines(&found["devices"], "busy_ns late_ns queued_ns");
        assert_eq!(devices, ["300 0 0"], "{files}");
    }
}

#[test]
fn runs_that_got_the_same_process_id_stay_apart() {
    let folder = Export::all_in_folder([capture("one", 0, "a"), capture("two", SECOND, "a")]);
    assert_eq!(began(&report(folder.path(), ".")).len(), 2);
}
