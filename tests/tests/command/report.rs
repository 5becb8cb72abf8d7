//! `report`.

use crate::support::*;
use gpu_annotate_tests::{Run, sorted};
use serde_json::{Value, json};

/// The rows in the form that the program `everything` prints its own summary in.
fn as_summary(report: &Value) -> Vec<String> {
    let line = |row: &Value| {
        let names = ["domain", "name"].map(|key| row[key].as_str().unwrap());
        let keys = [
            "calls",
            "total_ns",
            "self_ns",
            "median_ns",
            "p99_ns",
            "max_ns",
        ];
        let numbers = keys.map(|key| row[key].to_string());
        format!("{}\t{}", names.join("\t"), numbers.join("\t"))
    };
    sorted(rows(report).iter().map(line))
}

#[test]
fn the_figures_equal_the_summary_in_the_process() {
    let (trace, outcome) = record("everything");
    let expected = sorted(outcome.stdout.lines());
    assert_eq!(expected.len(), 10);
    assert_eq!(as_summary(&json(&trace, "")), expected);
}

#[test]
fn a_capture_has_the_figures_that_it_returned() {
    let outcome = Run::program(traced()).args(["captures"]).succeed();
    let second = json(outcome.folder().join("second.pftrace"), "");
    assert_eq!(as_summary(&second), sorted(outcome.stdout.lines()));
    let both = json(outcome.folder(), "");
    assert_eq!(row(&both, "model: traced::forward")["calls"], 2);
    assert!(number(&both["caveats"], "paused_ns") >= 20_000_000);
}

#[test]
fn a_snapshot_of_the_ring_shows_the_latest_events() {
    let run = Run::program(traced())
        .args(["ring"])
        .env("GPU_ANNOTATE", "ring");
    let outcome = run.env("GPU_ANNOTATE_LIMIT", "1M").succeed();
    let report = json(outcome.folder(), "");
    assert!((1..20_000).contains(&number(row(&report, "step"), "calls")));
    assert_eq!(row(&report, "model: layer {layer}")["calls"], 3);
    let open = report["processes"][0]["open"][0]["ranges"]
        .as_array()
        .unwrap();
    assert_eq!(open.last().unwrap()["name"], "stuck");
}

#[test]
fn format_2_opens_whole() {
    let then = std::fs::read_to_string(fixture("format-2/everything.tsv")).unwrap();
    let report = json(fixture("format-2/everything.pftrace"), "");
    assert_eq!(as_summary(&report), sorted(then.lines()));
}

#[test]
fn the_table_and_the_tree_are_those_that_the_process_prints() {
    for (word, option) in [("summary", ""), ("tree", "--tree")] {
        let outcome = Run::program(traced())
            .args(["everything"])
            .env("GPU_ANNOTATE", format!("trace,{word}"))
            .succeed();
        let report = command(&format!("report {option}")).args(outcome.traces());
        let report = report.succeed().stdout;
        let (_heading, figures) = report.split_once("\n\n").unwrap();
        assert!(figures.contains("layer {layer}"));
        assert!(
            figures
                .split("\n\n")
                .all(|table| outcome.stderr.contains(table)),
            "{figures}{}",
            outcome.stderr
        );
    }
}

#[test]
fn format_1_opens_whole() {
    let report = json(fixture("format-1/everything.pftrace"), "");
    let then = std::fs::read_to_string(fixture("format-1/everything.tsv")).unwrap();
    assert_eq!(rows(&report).len(), then.lines().count());
    for line in then.lines() {
        let cells: Vec<_> = line.split('\t').collect();
        let now = rows(&report)
            .iter()
            .find(|row| row["name"] == cells[1])
            .unwrap();
        let [calls, total, self_time, max] = [2, 3, 4, 7].map(|at| cells[at].parse().unwrap());
        // That release counted recursion again at each level, and gave start/end ranges self time.
        let total = if cells[1] == "traced::descend" {
            max
        } else {
            total
        };
        let self_time = if cells[1] == "request {id}" {
            0
        } else {
            self_time
        };
        let found = ["calls", "total_ns", "self_ns", "max_ns"].map(|key| number(now, key));
        assert_eq!(found, [calls, total, self_time, max], "{line}");
        assert_eq!(now["domain"], cells[0]);
    }
    let counters = report["counters"].as_array().unwrap();
    let depth = counters.iter().find(|row| row["name"] == "depth").unwrap();
    let found = ["domain", "unit", "mean", "last"].map(|key| &depth[key]);
    assert_eq!(json!(found), json!(["server", "requests", 2.5, 4.0]));
    assert_eq!(report["notes"], json!([]));
}

#[test]
fn rows_split_by_whatever_is_asked_for_and_still_add_up() {
    let (recorded, _folder) = record("everything");
    for trace in [recorded, fixture("format-1/everything.pftrace")] {
        let whole = json(&trace, "");
        for (by, name, groups) in [
            ("name", "layer {layer}", "layer 0|layer 1|layer 2"),
            ("payload", "layer {layer}", "payload=0|payload=1|payload=2"),
            ("id", "request {id}", "id=0|id=1"),
            ("dtype", "traced::forward", "dtype=f16"),
            ("name,id", "request {id}", "request 0, id=0|request 1, id=1"),
            ("tokens", "work", ""),
        ] {
            let split = json(&trace, &format!("--by {by}"));
            let parts: Vec<_> = rows(&split)
                .iter()
                .filter(|row| row["name"] == name)
                .collect();
            let found = sorted(parts.iter().map(|row| row["group"].as_str().unwrap()));
            assert_eq!(found.join("|"), groups);
            let unsplit = rows(&whole).iter().find(|row| row["name"] == name).unwrap();
            for key in ["calls", "total_ns", "self_ns"] {
                let sum: u64 = parts.iter().map(|row| number(row, key)).sum();
                assert_eq!(sum, number(unsplit, key), "{by} {key}");
            }
        }
        let by_thread = command("report --by thread")
            .args([&trace])
            .succeed()
            .stdout;
        assert_line(&by_thread, &[" 1 ", "traced::forward [worker "]);
    }
}

#[test]
fn a_rate_is_the_fields_sum_over_the_rows_time() {
    let trace = fixture("format-1/everything.pftrace");
    let report = json(&trace, "--rate tokens");
    let rate = &row(&report, "model: traced::forward")["rate"];
    assert_eq!(
        (&rate["sum"], &rate["time_ns"]),
        (&json!(2000.0), &json!(51_661_848))
    );
    let table = command("report --rate tokens")
        .args([&trace])
        .succeed()
        .stdout;
    assert_line(
        &table,
        &["2.00 k", "51.7 ms", "38.7 k/s", "traced::forward"],
    );

    for (options, cause) in [
        ("--rate token", "no annotation has `token`"),
        ("--by layer", "dtype, id, payload"),
        ("--rate dtype", "`dtype` is no number"),
    ] {
        let outcome = command(&format!("report {options}"))
            .args([&trace])
            .finish();
        assert_eq!(outcome.status.code(), Some(2));
        outcome.complains(&[cause]);
    }
}

#[test]
fn each_row_names_its_slowest_rank() {
    let totals = [0, 1, 2].map(|rank| {
        let report = json(fixture(&format!("format-1/ranks/rank-{rank}.pftrace")), "");
        number(row(&report, "step"), "total_ns")
    });
    let (min, mean) = (totals.iter().min(), totals.iter().sum::<u64>() / 3);
    let folder = fixture("format-1/ranks");
    assert_eq!(
        row(&json(&folder, ""), "step")["ranks"],
        json!({"min_ns": min, "mean_ns": mean, "max_ns": totals[1], "slowest": 1, "count": 3})
    );
    let table = command("report").args([&folder]).succeed().stdout;
    assert_line(&table, &["rank 1", "step"]);
    let split = json(&folder, "--by rank");
    assert_eq!(number(row(&split, "step [rank 2]"), "total_ns"), totals[2]);
}

#[test]
fn a_process_counts_once_however_often_it_is_given() {
    let trace = bytes_of("format-1/ranks/rank-0.pftrace");
    let run = with_file(
        command("report --format csv . a.pftrace"),
        "a.pftrace",
        &trace,
    );
    let outcome = with_file(run, "b.pftrace", &trace).succeed();
    assert_line(&outcome.stdout, &[",step,,,range,3,"]);
    outcome.complains(&["count once"]);
}

#[test]
fn a_killed_run_shows_where_each_thread_stood() {
    let trace = fixture("format-1/killed.pftrace");
    let text = command("report").args([&trace]).succeed().stdout;
    let (_, standing) = text.split_once("Where each thread stood").unwrap();
    for part in [
        ", loader ",
        "  read batch 7",
        "  train",
        "      all-reduce",
        "  request",
    ] {
        assert_line(standing, &[part]);
    }
    assert_eq!(json(&trace, "")["caveats"]["unfinished"], 4);
    let exited = json(fixture("format-1/exited.pftrace"), "");
    assert_eq!(
        exited["processes"][0]["open"][0]["ranges"][0]["name"],
        "leaving"
    );
}

#[test]
fn tracked_memory_reads_from_a_file_as_in_the_process() {
    for seed in 0..20 {
        let outcome = Run::program(traced())
            .args(["allocate", &seed.to_string()])
            .env("GPU_ANNOTATE", "trace,summary")
            .succeed();
        let from_file = command("report").args(outcome.traces()).succeed().stdout;
        let lines = |text: &str| text[text.find("Memory on").unwrap()..].to_owned();
        assert_eq!(lines(&from_file), lines(&outcome.stderr), "seed {seed}");
    }
}

#[test]
fn device_time_is_in_every_form() {
    let trace = fixture("format-2/device.pftrace");
    let report = json(&trace, "--tree --rate bytes");
    assert_eq!(number(row(&report, "step"), "device_ns"), 30_000_000);
    assert_eq!(number(row(&report, "forward"), "device_ns"), 20_000_000);
    assert_eq!(report["tree"][0]["device_ns"], 30_000_000);
    let gemm = &report["kernels"][0];
    assert_eq!(
        json!([gemm["name"], gemm["calls"], gemm["total_ns"]]),
        json!(["gemm", 10, 20_000_000])
    );
    assert_eq!(report["kernels"][1]["rate"]["per_second"], 1e9);
    assert_eq!(report["queues"][0]["busy_ns"], 30_000_000);

    let table = command("report --all").args([&trace]).succeed().stdout;
    assert_line(&table, &["step", "30.0 ms"]);
    assert_line(&table, &["gpu 0", "30.0 ms", "%"]);
    let csv = command("report --format csv")
        .args([&trace])
        .succeed()
        .stdout;
    assert_line(&csv, &[",gemm,,,kernel,10,20000000,"]);
}

#[test]
fn names_stay_text() {
    let (trace, _folder) = record("names");
    let report = |options: &str| {
        command(&format!("report {options}"))
            .args([&trace])
            .succeed()
    };
    for options in [
        "",
        "--tree",
        "--by tag",
        "--format csv --by tag",
        "--format json",
    ] {
        let text = report(options).stdout;
        assert!(
            !text.contains(['\x1b', '\x07']) && !text.contains("\nline"),
            "{text}"
        );
        assert!(text.contains("日本語"));
    }
    assert_eq!(row(&json(&trace, ""), "=1+1")["calls"], 1);
    let csv = report("--format csv").stdout;
    for cell in [",'=1+1,", ",'@SUM(A1),", ",\"\"\"quoted\"\", 日本語\","] {
        assert_line(&csv, &[cell]);
    }

    let drawn = report("--flamegraph out.svg");
    let svg = std::fs::read_to_string(drawn.folder().join("out.svg")).unwrap();
    assert!(!svg.contains("<script>alert") && !svg.contains('\x1b'));
    let svg = svg.replace('\u{2060}', "");
    for name in [
        "&lt;/text&gt;&lt;script&gt;",
        "a；b 12 (",
        "# not a comment (",
        "kernel_[k] (",
    ] {
        assert!(svg.contains(&format!("<title>{name}")), "{name}");
    }
}

#[test]
fn the_flame_graph_has_the_trees_times() {
    let trace = fixture("format-1/everything.pftrace");
    let outcome = command("report --flamegraph out.svg")
        .args([&trace])
        .succeed();
    let svg = std::fs::read_to_string(outcome.folder().join("out.svg")).unwrap();
    assert!(svg.contains("<title>work (55,966,069 ns"), "{svg}");

    let recordings = [
        bytes_of("format-1/killed.pftrace"),
        // Another tool's packet, with a timestamp and a sequence.
        b"\x0a\x04\x40\x01\x50\x01".repeat(8),
        b"SQLite format 3\0".to_vec(),
        b"NVIDIA Tegra Profiler Report".to_vec(),
    ];
    for bytes in recordings {
        let slip = with_file(
            command("report --flamegraph a.pftrace"),
            "a.pftrace",
            bytes.clone(),
        );
        let outcome = slip.args([&trace]).finish();
        outcome.complains(&["a.pftrace", "that is a trace"]);
        let kept = std::fs::read(outcome.folder().join("a.pftrace")).unwrap();
        assert_eq!(kept, bytes);
    }

    let again = with_file(
        command("report --flamegraph out.svg"),
        "out.svg",
        svg.into_bytes(),
    );
    again.args([&trace]).succeed();
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let trace = fixture("format-1/everything.pftrace");
    let verbs = [
        "report",
        "report --format json",
        "report --format csv",
        "merge -o /dev/stdout",
    ];
    for verb in verbs {
        let mut reader = std::process::Command::new("true");
        let mut reader = reader.stdin(std::process::Stdio::piped()).spawn().unwrap();
        let pipe = reader.stdin.take().unwrap();
        reader.wait().unwrap();
        let mut run = command(verb).args([&trace]);
        run.command.stdout(pipe);
        assert_eq!(run.succeed().stderr, "", "{verb}");
    }
}
