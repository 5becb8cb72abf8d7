//! `merge`, as far as it can be checked without Perfetto.

use crate::support::*;

fn rank(number: usize) -> Vec<u8> {
    bytes_of(&format!("format-1/ranks/rank-{number}.pftrace"))
}

#[test]
fn whole_files_are_joined_as_they_are() {
    let outcome = command("merge -o all.pftrace")
        .args([fixture("format-1/ranks")])
        .succeed();
    let merged = std::fs::read(outcome.folder().join("all.pftrace")).unwrap();
    assert_eq!(merged, [0, 1, 2].map(rank).concat());
    assert_eq!(outcome.stderr, "");
}

#[test]
fn half_a_packet_is_left_out() {
    let cut = &rank(0)[..rank(0).len() - 3];
    let run = with_file(command("merge a b c -o all"), "a", cut);
    let outcome = with_file(with_file(run, "b", ""), "c", rank(1)).succeed();
    assert_line(&outcome.stderr, &["a: cut off in mid-packet"]);
    let report = json(outcome.folder().join("all"), "");
    assert_eq!(report["problems"], serde_json::json!([]));
    assert_eq!(number(row(&report, "step"), "calls"), 6);
    assert_eq!(report["caveats"]["unfinished"], 1);
}

#[test]
fn the_result_may_be_among_the_inputs() {
    let both = [0, 1].map(rank).concat();
    for (words, old) in [
        ("merge . -o a.pftrace", rank(2)),
        ("merge a.pftrace b.pftrace c.pftrace -o a.pftrace", rank(0)),
    ] {
        let run = with_file(command(words), "a.pftrace", old);
        let outcome =
            with_file(with_file(run, "b.pftrace", rank(0)), "c.pftrace", rank(1)).succeed();
        let merged = outcome.folder().join("a.pftrace");
        let expected = with_file(command("report x"), "x", &both).succeed().stdout;
        let found = command("report").args([merged]).succeed();
        assert_eq!((found.stdout, &*found.stderr), (expected, ""));
    }
}

#[test]
fn only_a_trace_is_replaced() {
    for words in ["merge a -o notes.txt", "run -o notes.txt -- touch ran"] {
        let run = with_file(command(words), "notes.txt", "\nmine");
        let outcome = with_file(run, "a", rank(0)).finish();
        assert_eq!(outcome.status.code(), Some(2));
        outcome.complains(&["notes.txt", "is no trace"]);
        assert_eq!(
            std::fs::read(outcome.folder().join("notes.txt")).unwrap(),
            b"\nmine"
        );
        assert_eq!(names_in(outcome.folder()), ["a", "notes.txt"]);
    }
}

#[test]
fn a_full_disk_is_an_error() {
    let outcome = command("merge -o /dev/full")
        .args([fixture("format-1/ranks")])
        .finish();
    assert_eq!(outcome.status.code(), Some(2));
    outcome.complains(&["/dev/full", "No space left"]);
}

/// The report of a file, without the keys that name the file.
fn figures_of(file: &std::path::Path) -> serde_json::Value {
    let mut report = json(file, "--tree --idle");
    report.as_object_mut().unwrap().remove("files");
    report
}

#[test]
fn every_recording_of_the_h100_has_the_same_report_after_merge() {
    for folder in ["nsys", "traces"] {
        let folder = gpu_annotate_tests::repository("tests/h100").join(folder);
        let names = names_in(&folder);
        assert!(names.len() >= 7);
        for name in names {
            let input = folder.join(&name);
            let outcome = command("merge -o out.pftrace").args([&input]).succeed();
            let merged = figures_of(&outcome.folder().join("out.pftrace"));
            for (key, expected) in figures_of(&input).as_object().unwrap() {
                assert_eq!(&merged[key], expected, "{key} of {name}");
            }
        }
    }
}
