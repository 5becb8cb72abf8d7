//! Tests the command's reports on snapshots, captures, size-limited files, hangs and plugins.

use crate::captures::assert_error;
use crate::host::{self, Mode, RECORDED, RING, STANDBY, results};
use gpu_annotate_tests::{Outcome, Run, cargo};
use serde_json::Value;
use std::path::Path;

const MS: u64 = 1_000_000;

pub fn command(folder: &Path, words: &str) -> Run {
    let mut run = Run::program(cargo::command()).args(words.split(' '));
    run.command.current_dir(folder);
    run
}

pub fn report(folder: &Path, arguments: &str) -> Value {
    let outcome = command(folder, &format!("report --format json {arguments}")).succeed();
    serde_json::from_str(&outcome.stdout).unwrap()
}

pub fn notes(report: &Value) -> String {
    report["notes"].to_string()
}

#[track_caller]
pub fn number(row: &Value, key: &str) -> u64 {
    row[key].as_u64().unwrap()
}

#[track_caller]
fn row<'a>(report: &'a Value, title: &str) -> &'a Value {
    let mut rows = report["rows"].as_array().unwrap().iter();
    rows.find(|row| row["title"] == title)
        .unwrap_or_else(|| panic!("no {title} in {report:#}"))
}

fn text(folder: &Path) -> String {
    command(folder, "report .").succeed().stdout
}

fn limited(mode: Mode, script: &str) -> Outcome {
    host::prepare(mode, script)
        .env("GPU_ANNOTATE_LIMIT", "1M")
        .succeed()
}

#[test]
fn a_slow_request_is_in_the_snapshot_that_it_triggered() {
    let script = "function:slow { start { sleep:50 flood:400000 } } snapshot:a.pftrace";
    let outcome = limited(RING, script);
    let report = report(outcome.folder(), "a.pftrace --by steps");
    let request = row(&report, "hosts: function {argument} [steps=1]");
    assert!(number(request, "median_ns") > 50 * MS, "{request}");
    assert!(number(request, "self_ns") < number(request, "total_ns") - 50 * MS);
    assert!(number(row(&report, "hosts: start"), "max_ns") > 50 * MS);
    assert!(notes(&report).contains("It reaches back"), "{report:#}");
}

#[test]
fn a_ring_says_how_far_back_it_reaches_for_each_thread() {
    let script = "beside { name-thread:other flood:200000 reach:1 await:2 } await:1 \
        name-thread:first flood:200000 snapshot:a.pftrace";
    let notes = notes(&report(limited(RING, script).folder(), "."));
    assert!(
        notes.contains("for other") && notes.contains("for first"),
        "{notes}"
    );
}

#[test]
fn ranges_that_never_end_do_not_outgrow_the_ring() {
    let script = "repeat:100000 { push } scope snapshot:a.pftrace";
    let report = report(limited(RING, script).folder(), ".");
    assert_eq!(row(&report, "scope")["calls"], 1);
    assert!(
        notes(&report).contains("the ring had no room"),
        "{report:#}"
    );
}

#[test]
fn snapshots_that_overlap_count_once() {
    let script =
        "scope { flood:4 snapshot:a.pftrace flood:6 snapshot:b.pftrace } snapshot:c.pftrace";
    let outcome = limited(RING, script);
    let folder = outcome.folder();
    assert!(text(folder).starts_with("host, "));
    command(folder, "merge . -o merged").succeed();
    for path in [".", "merged", "merged a.pftrace"] {
        let report = report(folder, path);
        assert_eq!(
            ["flood", "scope"].map(|title| number(row(&report, title), "calls")),
            [10, 1]
        );
        assert_eq!(row(&report, "scope")["cut_calls"], 0);
    }
    #[cfg(feature = "vendor")]
    {
        let merged = std::fs::read(folder.join("merged")).unwrap();
        let slices =
            "SELECT name || ' ' || depth || ' ' || count() FROM slice GROUP BY name, depth";
        let [found] = gpu_annotate_tests::readers::perfetto::query(&merged, [slices]);
        assert_eq!(found, ["flood 1 10", "scope 0 1"]);
    }
}

#[test]
fn a_cut_range_is_in_totals_and_in_no_percentile() {
    let script = "start-capture:a.pftrace scope { sleep:60 } scope { sleep:20 finish-capture }";
    let report = report(host::prepare(STANDBY, script).succeed().folder(), ".");
    let scope = row(&report, "scope");
    assert_eq!([&scope["calls"], &scope["cut_calls"]], [2, 1]);
    assert_eq!(scope["mean_ns"], scope["min_ns"]);
    assert!(number(scope, "median_ns") >= 60 * MS);
    assert!(number(scope, "total_ns") >= number(scope, "max_ns") + 20 * MS);
}

#[test]
fn a_hang_has_its_time_and_its_fields_and_the_file_does_not_grow() {
    let hang = |ms| {
        host::run(
            RECORDED,
            &format!("function:stuck {{ sleep:{ms} raise:KILL }}"),
        )
    };
    let outcomes = [hang(1000), hang(2500)];
    let report = report(outcomes[1].folder(), ".");
    let open = &report["processes"][0]["open"][0]["ranges"][0];
    assert!(number(open, "open_for_ns") > 1500 * MS, "{open}");
    assert!(text(outcomes[1].folder()).contains("hosts: function stuck  steps=2"));
    let [short, long] = outcomes.map(|outcome| outcome.traces()[0].metadata().unwrap().len());
    assert!(long.abs_diff(short) < 24, "{short}, {long}");
}

/// Runs these scripts as ranks of a job of four, and returns the report's lines on where they
/// stopped.
fn stopping_points(scripts: &[(u64, &str)]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    std::thread::scope(|threads| {
        for (rank, script) in scripts {
            let run = host::prepare(RECORDED, script)
                .env("GPU_ANNOTATE_OUTPUT", folder.path())
                .env("RANK", rank.to_string())
                .env("WORLD_SIZE", "4");
            threads.spawn(|| run.finish());
        }
    });
    let text = text(folder.path());
    let lines = text
        .lines()
        .skip_while(|line| !line.contains("Where each thread stood"));
    lines.skip(1).map(|line| line.trim().into()).collect()
}

#[test]
fn the_odd_or_missing_rank_is_on_top() {
    let beside = "beside { mark reach:1 await:2 } await:1";
    let waits = &*format!("{beside} guard:Allreduce {{ flush raise:KILL }}");
    for (odd, words) in [
        (
            &*format!("{beside} scope flush raise:KILL"),
            "outside any range",
        ),
        ("guard:load { flush raise:KILL }", "load"),
        ("scope", "has ended"),
        ("raise:KILL", "missing"),
    ] {
        let lines = stopping_points(&[(0, waits), (1, waits), (2, odd), (3, waits)]);
        assert!(
            lines[0].starts_with("rank 2") && lines[1].contains(words),
            "{lines:#?}"
        );
    }
}

#[test]
fn a_full_file_says_that_it_ends_early_and_counts_no_loss() {
    let outcome = limited(RECORDED, "scope { flood:200000 }");
    let report = report(outcome.folder(), ".");
    assert_eq!(report["processes"][0]["ending"], "ends_early");
    let notes = notes(&report);
    assert!(
        notes.contains("ends early") && !notes.contains("Lost"),
        "{notes}"
    );
}

#[test]
fn so_does_one_whose_last_event_was_too_large_for_it() {
    let run = host::prepare(RECORDED, "mark long:60000").env("GPU_ANNOTATE_LIMIT", "16K");
    let report = report(run.succeed().folder(), ".");
    assert_eq!(report["processes"][0]["ending"], "ends_early");
}

#[test]
fn the_ranges_of_two_copies_of_the_crate_nest() {
    let script = "load guard:outer { in-plugin { guard:inner { sleep:100 } } }";
    let outcome = host::run(RECORDED, script);
    assert_eq!(outcome.traces().len(), 2);
    let report = report(outcome.folder(), ". --tree");
    assert_eq!(report["processes"].as_array().unwrap().len(), 1);
    let [outer, inner] = ["outer", "inner"].map(|title| row(&report, title));
    assert_eq!(
        number(outer, "self_ns") + number(inner, "self_ns"),
        number(outer, "total_ns")
    );
    assert_eq!(report["tree"][1]["depth"], 1);
}

#[test]
fn the_signal_reaches_each_copy_of_the_crate() {
    let script = "mark load in-plugin { scope } raise:USR1 until-traces:2 sleep:300";
    let outcome = host::prepare(RING, script)
        .env("GPU_ANNOTATE_SIGNAL", "USR1")
        .succeed();
    let report = report(outcome.folder(), ".");
    assert_eq!(
        [
            &row(&report, "mark")["calls"],
            &row(&report, "scope")["calls"]
        ],
        [1, 1]
    );
}

#[test]
fn the_panic_that_ends_a_program_takes_a_snapshot_after_others_have() {
    let script = "mark repeat:50 { catch { panic } } named:last panic";
    let timelines = host::timelines(&host::prepare(RING, script).finish());
    let counts: Vec<_> = timelines
        .iter()
        .map(|timeline| timeline.count("last"))
        .collect();
    assert_eq!(counts, [0, 1]);
}

#[test]
fn a_capture_whose_file_is_deleted_ends_in_an_error() {
    let outcome = host::prepare(STANDBY, "capture:a.pftrace { mark remove:a.pftrace }").succeed();
    assert_error(&results(&outcome)[0], "deleted");
}

#[test]
fn an_allocator_never_runs_where_the_programs_descriptors_are_gone() {
    let run = Run::program(host::program(RECORDED, "arena"));
    assert_eq!(
        run.env("GPU_ANNOTATE", "trace,ring")
            .succeed()
            .traces()
            .len(),
        3
    );
}
