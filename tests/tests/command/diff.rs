//! `diff`, on reports whose times are made up, so that the machine's load does not matter.

use crate::support::*;
use gpu_annotate_tests::{Outcome, Run};
use serde_json::{Value, json};

/// A row whose calls take these many microseconds.
fn calls(name: &str, mut microseconds: Vec<u64>) -> Value {
    microseconds.sort_unstable();
    let (count, total) = (microseconds.len(), 1000 * microseconds.iter().sum::<u64>());
    let deciles: Vec<_> = (1..10)
        .map(|tenth| 1000 * microseconds[(tenth * count).div_ceil(10) - 1])
        .collect();
    json!({"domain": "", "name": name, "calls": count, "total_ns": total, "self_ns": total, "deciles_ns": deciles})
}

fn diff(options: &str, old: impl AsRef<[u8]>, new: impl AsRef<[u8]>) -> Run {
    let run = with_file(command(&format!("diff old new {options}")), "old", old);
    with_file(run, "new", new)
}

fn saved(rows: &[Value]) -> String {
    json!({"version": 1, "rows": rows}).to_string()
}

fn gate(old: &[Value], new: &[Value]) -> Outcome {
    diff("--fail-above 10%", saved(old), saved(new)).finish()
}

#[test]
fn only_calls_that_are_all_slower_fail() {
    let steady = |time| vec![time; 40];
    let with_outliers = [vec![1000; 34], vec![9000; 6]].concat();
    let modes = |percent: u64| {
        [4, 8, 16]
            .repeat(10)
            .iter()
            .map(|mode| mode * percent)
            .collect()
    };
    for (old, new, verdict, status) in [
        (steady(1000), steady(1200), "+20%   slower", 1),
        (modes(100), modes(120), "+20%   slower", 1),
        (steady(1000), steady(1080), "same", 0),
        (steady(1200), steady(1000), "faster", 0),
        (steady(1000), vec![1000; 80], "same", 0),
        (steady(1000), with_outliers, "noisy", 0),
        (
            steady(1000),
            [1060, 1150, 1400, 2000, 2000].repeat(8),
            "noisy",
            0,
        ),
        (
            steady(1000),
            (2000..10_000).step_by(200).collect(),
            "slower",
            1,
        ),
        (vec![100_000; 2], vec![150_000; 2], "too few", 0),
        (steady(2), steady(9), "too small", 0),
    ] {
        let outcome = gate(&[calls("step", old)], &[calls("step", new)]);
        assert_line(&outcome.stdout, &[verdict, "step"]);
        assert_eq!(outcome.status.code(), Some(status), "{}", outcome.stdout);
    }
}

#[test]
fn a_report_has_each_runs_deciles_in_order_of_time_but_not_each_ranks() {
    let forward = |path: &std::path::Path| row(&json(path, ""), "model: traced::forward").clone();
    for (ranks, are_runs) in [(["1", "1", "1"], true), (["1", "2", "3"], false)] {
        let folder = tempfile::tempdir().unwrap();
        let mut each = Vec::new();
        for (name, rank) in ["c", "a", "b"].into_iter().zip(ranks) {
            let path = |rank| folder.path().join(format!("{name}{rank}.pftrace"));
            let run = Run::program(traced())
                .args(["everything"])
                .env("RANK", rank);
            let run = run.env("GPU_ANNOTATE", "trace");
            run.env("GPU_ANNOTATE_OUTPUT", path("%r")).succeed();
            each.push(forward(&path(rank))["deciles_ns"].clone());
        }
        let expected = if are_runs { json!(each) } else { Value::Null };
        assert_eq!(forward(folder.path())["runs_deciles_ns"], expected);

        let [first, copy] = ["c1.pftrace", "copy.pftrace"].map(|name| folder.path().join(name));
        std::fs::copy(first, copy).unwrap();
        assert_eq!(forward(folder.path())["runs_deciles_ns"], expected);
    }
}

#[test]
fn of_several_runs_most_pairs_must_agree() {
    let runs = |times: &[u64]| {
        let mut row = calls("step", times.repeat(40));
        if times.len() > 1 {
            row["runs_deciles_ns"] = times
                .iter()
                .map(|time| json!(vec![1000 * time; 9]))
                .collect();
        }
        [row]
    };
    let cases: [(&[u64], &[u64], bool); 7] = [
        // The machine slows down, once in the middle of a pair.
        (&[100, 150, 150], &[150, 150, 150], false),
        (
            &[100, 100, 150, 150, 150],
            &[100, 100, 100, 150, 150],
            false,
        ),
        (&[100, 100], &[100, 150], false),
        (&[100], &[100, 150, 100], false),
        (&[100, 150, 150], &[180, 180, 180], true),
        (&[100, 150, 150], &[120, 120, 180], true),
        (&[100, 100, 150], &[120], true),
    ];
    for (old, new, fails) in cases {
        let outcome = gate(&runs(old), &runs(new));
        assert_eq!(outcome.status.code(), Some(fails.into()), "{old:?} {new:?}");
        let advises = outcome.stdout.contains("record several runs");
        assert_eq!(advises, fails && new.len() == 1);
    }
}

#[test]
fn changes_come_largest_first_with_new_and_vanished_rows() {
    let row = |name, time| calls(name, vec![time; 10]);
    let old = saved(&[row("small", 1000), row("gone", 3000), row("large", 9000)]);
    let new = saved(&[row("small", 1500), row("come", 2000), row("large", 4000)]);
    let text = diff("", old, new).succeed().stdout;
    let last_words = |line: &str| {
        line.split_whitespace()
            .rev()
            .take(2)
            .collect::<Vec<_>>()
            .join(" ")
    };
    let order: Vec<_> = text.lines().skip(1).take(4).map(last_words).collect();
    assert_eq!(
        order,
        ["large faster", "gone vanished", "come new", "small slower"]
    );
    assert_line(&text, &["1 row is slower by more than 10%"]);
}

#[test]
fn rows_of_one_name_are_paired_by_their_origins() {
    let row = |origin: &str, time| {
        let mut row = calls("Block::forward", vec![time; 10]);
        row["origin"] = origin.into();
        row
    };
    let (old, swapped) = (
        [row("enc", 1000), row("dec", 5000)],
        [row("dec", 5000), row("enc", 1000)],
    );
    assert!(gate(&old, &swapped).status.success());
    assert_eq!(
        gate(&old[..1], &[row("moved", 2000)]).status.code(),
        Some(1)
    );
}

#[test]
fn a_trace_equals_its_saved_report_in_any_encoding() {
    let trace = bytes_of("format-1/everything.pftrace");
    for options in ["", "--by payload"] {
        let report = json(fixture("format-1/everything.pftrace"), options);
        let text = format!("\u{feff}{report:#}").replace('\n', "\r\n");
        let utf16: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let expected = diff("", &text, &text).succeed().stdout;
        assert_eq!(expected.contains("[payload=1]"), !options.is_empty());
        assert_line(&expected, &["+0 ns", "same", "layer {layer}"]);
        assert_eq!(diff("", &utf16, &trace).succeed().stdout, expected);
    }
}

#[test]
fn a_report_of_the_first_release_is_still_read() {
    let trace = bytes_of("format-2/device.pftrace");
    let text = diff("--fail-above 0", bytes_of("report-1.json"), &trace)
        .succeed()
        .stdout;
    assert_eq!(
        text,
        diff("--fail-above 0", &trace, &trace).succeed().stdout
    );

    // Each key that it has is still written.
    let then: Value = serde_json::from_slice(&bytes_of("report-1.json")).unwrap();
    let now = json(fixture("format-2/device.pftrace"), "");
    for list in ["rows", "kernels", "queues", "processes"] {
        for (key, value) in then[list][0].as_object().unwrap() {
            assert_eq!(&now[list][0][key], value, "{list} {key}");
        }
    }
}

#[test]
fn a_slower_kernel_fails_with_the_ranges_that_launched_it() {
    let old = json(fixture("format-2/device.pftrace"), "");
    let mut new = old.clone();
    new["kernels"][0]["deciles_ns"] = json!(vec![3_000_000; 9]);
    new["kernels"][0]["total_ns"] = 30_000_000.into();
    new["rows"][0]["device_ns"] = 40_000_000.into();
    let outcome = diff("--fail-above 10%", old.to_string(), new.to_string()).finish();
    assert_eq!(outcome.status.code(), Some(1));
    assert_line(
        &outcome.stdout,
        &["+50%", "slower", "gemm (kernel on the device)"],
    );
    assert_line(
        &outcome.stdout,
        &["30.0 ms", "40.0 ms", "device slower", "step"],
    );
}

#[test]
fn a_broken_report_names_the_cause() {
    let good = saved(&[calls("step", vec![1000; 10])]);
    for (bad, cause) in [
        (good[..40].to_string(), "EOF"),
        (
            good.replace("\"calls\"", "\"count\""),
            "missing field `calls`",
        ),
        (good.replace(":10,", ":-10,"), "negative"),
        (good.replace("\"version\"", "\"v\""), "`version`"),
        (
            good.replace("\"name\"", "\"kind\":\"Range\",\"name\""),
            "unknown kind",
        ),
        ("[".repeat(100_000), "not a report"),
    ] {
        let outcome = diff("", &good, bad).finish();
        assert_eq!(outcome.status.code(), Some(2));
        outcome.complains(&["new: ", cause]);
    }
}

#[test]
fn colour_is_for_those_who_want_it() {
    let [old, new] = [1000, 2000].map(|time| saved(&[calls("a\x1b[2Jb", vec![time; 10])]));
    let forced = || diff("", &old, &new).env("CLICOLOR_FORCE", "1");
    let coloured = forced().succeed().stdout;
    assert!(coloured.contains("\x1b[31m") && !coloured.contains("\x1b[2J"));
    assert!(
        !forced()
            .env("NO_COLOR", "1")
            .succeed()
            .stdout
            .contains('\x1b')
    );
    assert!(!diff("", &old, &new).succeed().stdout.contains('\x1b'));
}
