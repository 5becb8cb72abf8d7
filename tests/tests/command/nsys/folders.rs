//! Which of a folder's files are read.

use super::export::Export;
use super::{command, lines, report};
use std::fs::{File, copy, write};
use std::time::{Duration, SystemTime};

const TRACE: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../gpu-annotate-cli/fixtures/format-2/device.pftrace"
);

#[test]
fn traces_come_first_and_a_line_names_the_rest() {
    let folder = Export::small().in_folder();
    let folder = folder.path();
    copy(TRACE, folder.join("a.pftrace")).unwrap();
    let (outcome, alone) = (
        command(folder, "report ."),
        command(folder, "report a.pftrace"),
    );
    assert_eq!((outcome.status, outcome.stdout), (Some(0), alone.stdout));
    assert!(
        outcome.stderr.ends_with("read only if named: x.sqlite\n"),
        "{}",
        outcome.stderr
    );
    assert_eq!(
        report(folder, "a.pftrace x.sqlite")["processes"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn a_trace_that_cannot_be_unpacked_gets_a_line() {
    let folder = tempfile::tempdir().unwrap();
    copy(TRACE, folder.path().join("a.pftrace")).unwrap();
    write(folder.path().join("b.pftrace.zst"), b"\x28\xb5\x2f\xfd").unwrap();
    let outcome = command(folder.path(), "report .");
    assert!(
        outcome
            .stderr
            .contains("b.pftrace.zst: compressed with zstd")
    );
    assert!(outcome.stdout.contains("Calls"));
}

#[test]
fn foreign_databases_are_skipped_and_a_profile_counts_once() {
    let folder = Export::small().in_folder();
    let path = |name: &str| folder.path().join(name);
    let other = rusqlite::Connection::open(path("cache.sqlite")).unwrap();
    other.execute_batch("create table t (a)").unwrap();
    write(path("notes.sqlite"), "text").unwrap();
    write(path("x.nsys-rep"), "NVIDIA Tegra Profiler Report").unwrap();
    let found = report(folder.path(), ".");
    assert_eq!(lines(&found["rows"], "name calls"), ["step 1"]);
    assert_eq!(found["problems"], serde_json::json!([]));

    copy(path("x.sqlite"), path("y.sqlite")).unwrap();
    assert_eq!(report(folder.path(), ".")["rows"], found["rows"]);

    // The report has been recorded again, so only it will do.
    let later = SystemTime::now() + Duration::from_secs(60);
    File::options()
        .write(true)
        .open(path("x.nsys-rep"))
        .unwrap()
        .set_modified(later)
        .unwrap();
    assert!(
        command(folder.path(), "report .")
            .stderr
            .contains("x.nsys-rep: only Nsight Systems")
    );
}
