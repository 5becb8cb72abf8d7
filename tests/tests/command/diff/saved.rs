//! Saved reports as sides, today's and the first release's.

use super::made_up::{self, Side, assert_gate};
use crate::support::*;
use gpu_annotate_tests::{Outcome, Run};
use serde_json::{Value, json};

/// A row as the first release wrote it, with calls of these durations.
fn calls(name: &str, mut microseconds: Vec<u64>) -> Value {
    microseconds.sort_unstable();
    let (count, total) = (microseconds.len(), 1000 * microseconds.iter().sum::<u64>());
    let deciles: Vec<_> = (1..10)
        .map(|tenth| 1000 * microseconds[(tenth * count).div_ceil(10) - 1])
        .collect();
    json!({"domain": "", "name": name, "calls": count, "total_ns": total, "self_ns": total, "deciles_ns": deciles, "max_ns": 1000 * microseconds[count - 1]})
}

fn diff(options: &str, old: impl AsRef<[u8]>, new: impl AsRef<[u8]>) -> Run {
    let run = with_file(
        command(&format!("diff old new --all {options}")),
        "old",
        old,
    );
    with_file(run, "new", new)
}

fn saved(rows: &[Value]) -> String {
    json!({"version": 1, "rows": rows}).to_string()
}

fn gate(old: &[Value], new: &[Value]) -> Outcome {
    diff("--fail-above 10%", saved(old), saved(new)).finish()
}

#[test]
fn deciles_and_totals_are_enough_to_judge() {
    let steady = |time| vec![time; 100];
    let modes = |percent: u64| [4 * percent, 8 * percent, 16 * percent].repeat(10);
    for (old, new, verdict, status) in [
        (steady(1000), steady(1200), "slower: mean +20%", 1),
        (modes(100), modes(120), "slower: mean +20%", 1),
        (
            steady(5000),
            [vec![5000; 95], vec![65_000; 5]].concat(),
            "slower: mean +60%",
            1,
        ),
        (steady(1000), [1000, 5000].repeat(50), "slower", 1),
        (
            steady(1000),
            [vec![1000; 99], vec![90_000]].concat(),
            "noisy",
            0,
        ),
        (steady(1000), steady(1080), "same", 0),
        (steady(1200), steady(1000), "faster", 0),
    ] {
        assert_gate(
            gate(&[calls("step", old)], &[calls("step", new)]),
            status,
            &["step", verdict],
        );
    }
}

#[test]
fn the_deciles_of_each_run_give_the_scatter_between_runs() {
    let runs = |times: [u64; 5]| {
        let mut row = calls("step", times.repeat(40));
        row["runs_deciles_ns"] = json!(times.map(|time| [1000 * time; 9]));
        [row]
    };
    let old = runs([100, 103, 150, 98, 101]);
    assert_gate(gate(&old, &runs([150, 100, 148, 99, 151])), 0, &["noisy"]);
    assert_gate(gate(&old, &runs([200, 205, 260, 198, 201])), 1, &["slower"]);
}

#[test]
fn without_callers_a_row_is_enclosed_if_it_fits_nowhere_else() {
    let [inner, mut outer, other] = [("inner", 400), ("outer", 1000), ("other", 1000)]
        .map(|(name, time)| calls(name, vec![time; 10]));
    let alone = [outer.clone()];
    assert_gate(
        gate(&[outer.clone(), other], &alone),
        2,
        &["Vanished", "other"],
    );
    outer["self_ns"] = 6_000_000.into();
    assert_gate(gate(&[outer, inner], &alone), 0, &["inner", "vanished"]);
}

#[test]
fn runs_and_ranks_survive_saving() {
    let job = |slow: f64| {
        Side::new(slow as u64, 5, 4, |program| {
            let time = if program.rank == 1 { slow } else { 1e3 } * program.jitter(0.02);
            program.calls("step", 10, time);
        })
    };
    let (old, new) = (job(1e3), job(3e3));
    let expected = made_up::gate(&old, &new, "").stdout;
    let [old, new] = [old, new].map(|side| json(side.as_ref(), "").to_string());
    let outcome = diff("--fail-above 10%", old, new).finish();
    assert_eq!(outcome.stdout, expected);
    assert_gate(outcome, 1, &["on rank 1"]);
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
        assert_line(&expected, &["layer {layer}", "+0 ns", "same"]);
        assert_eq!(diff("", &utf16, &trace).succeed().stdout, expected);
    }
}

#[test]
fn a_report_of_the_first_release_is_still_read() {
    let trace = bytes_of("format-2/device.pftrace");
    let text = diff("--fail-above 0", bytes_of("report-1.json"), &trace)
        .succeed()
        .stdout;
    for name in ["step", "forward", "gemm", "upload"] {
        assert_line(&text, &[name, "same"]);
    }
    let mut slower: Value = serde_json::from_slice(&bytes_of("report-1.json")).unwrap();
    slower["rows"][0]["device_ns"] = 45_000_000.into();
    let outcome = diff("--fail-above 10%", &trace, slower.to_string()).finish();
    assert_gate(
        outcome,
        1,
        &["step", "3.00 ms > 4.50 ms", "slower: device +50%"],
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
