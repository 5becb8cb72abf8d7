//! `Queue`, on a made-up device. `gpu-annotate-wgpu` tests it on a real one.

mod generated;

use gpu_annotate_tests::trace::Trace;
use gpu_annotate_tests::{Build, Outcome, Run, Span, Tool, cargo, sorted};

const MS: u64 = 1_000_000;

fn program(build: Build, arguments: &str) -> Run {
    Run::program(build.file("queues")).args(arguments.split(' '))
}

fn recorded(arguments: &str) -> Outcome {
    program(Build::On, arguments)
        .env("GPU_ANNOTATE", "trace,summary")
        .env("GPU_ANNOTATE_OUTPUT", "out.pftrace")
        .succeed()
}

/// What the command makes of the file.
fn report(outcome: &Outcome, options: &str) -> serde_json::Value {
    let run = Run::program(cargo::command()).args(["report", "--format", "json"]);
    let run = run.args(options.split_whitespace()).args(outcome.traces());
    serde_json::from_str(&run.succeed().stdout).unwrap()
}

fn lines(outcome: &Outcome) -> Vec<&str> {
    sorted(outcome.stdout.lines())
}

#[track_caller]
fn notes(outcome: &Outcome, note: &str) {
    assert!(outcome.stderr.contains(note), "{}", outcome.stderr);
}

/// What stands on tracks of that name, in order.
fn on_track<'a>(trace: &'a Trace, track: &str) -> Vec<&'a Span> {
    let spans = trace.timeline.spans.iter();
    spans
        .filter(|span| span.track.as_deref() == Some(track))
        .collect()
}

fn durations(trace: &Trace, track: &str) -> Vec<String> {
    let spans = on_track(trace, track).into_iter();
    sorted(spans.map(|span| format!("{} {}", span.title, span.duration())))
}

/// The host's ranges or marks of that name, in order.
fn named<'a>(trace: &'a Trace, title: &str) -> Vec<&'a Span> {
    let spans = trace.timeline.spans.iter();
    spans.filter(|span| span.title == title).collect()
}

#[test]
fn work_is_charged_once_to_each_range_that_was_open_at_its_submission() {
    let outcome = recorded("nested");
    assert_eq!(
        lines(&outcome),
        [
            "finisher=0",
            "inner=1000",
            "nested::descend=100",
            "outer=1110"
        ]
    );
    assert_eq!(
        durations(&outcome.trace(), "gpu 0"),
        ["deep 100", "layer 7 1000", "outside 1", "own 10"]
    );
    notes(&outcome, "belongs to no range: 1, 1 ns");
    notes(&outcome, "is an estimate (its duration is not): 4.");
}

#[test]
fn faulty_work_is_counted_and_left_out() {
    let outcome = recorded("faulty");
    assert_eq!(lines(&outcome), ["step=5"]);
    assert_eq!(durations(&outcome.trace(), "gpu"), ["good 5"]);
    notes(&outcome, "never finished: 2.");
    notes(
        &outcome,
        "with zero, reversed or impossible times, left out: 5.",
    );
}

#[test]
fn work_that_overlaps_keeps_its_durations_and_is_busy_once() {
    let outcome = recorded("overlapping");
    let trace = outcome.trace();
    assert_eq!(
        durations(&trace, "gpu"),
        ["a 4000000", "b 3000000", "c 6000000"]
    );
    assert_eq!(durations(&trace, "copies"), ["d 8000000"]);
    notes(&outcome, "3  9.00 ms  9.00 ms ");
}

#[test]
fn work_inside_other_work_counts_once_and_is_nested_on_the_timeline() {
    let outcome = recorded("enclosed");
    assert_eq!(report(&outcome, "")["rows"][0]["device_ns"], 10 * MS);
    let timeline = outcome.trace().timeline;
    let around = timeline.ancestors(timeline.get("inner"));
    assert!(around.map(|span| &span.title).any(|title| title == "outer"));
}

#[test]
fn a_clock_that_is_ahead_restarts_is_coarse_or_was_read_late_gives_true_times() {
    let outcome = recorded("odd_clocks");
    assert_eq!(
        lines(&outcome),
        [
            "coarse=20000000",
            "future=0",
            "late pair=5000000",
            "restart=21000000"
        ]
    );
    assert_eq!(named(&outcome.trace(), "short").len(), 1000);
    notes(&outcome, "impossible times, left out: 1.");
    notes(&outcome, "is an estimate (its duration is not): 2.");
}

#[test]
fn a_queue_is_recorded_only_while_the_recorder_records() {
    let outcome = program(Build::On, "is_recorded").succeed();
    assert_eq!(outcome.stdout, "false true false false\n");
}

/// A pair is late by no more than its range "calibrate" lasts, which bounds the error on any machine.
#[test]
fn calibration_removes_offset_and_drift() {
    for drift in ["0", "0.1", "-0.1"] {
        let outcome = recorded(&format!("calibrated {drift}"));
        assert!(!outcome.stderr.contains("estimate"), "{}", outcome.stderr);
        let trace = outcome.trace();
        let calibrations = named(&trace, "calibrate").into_iter();
        let margin = calibrations.map(Span::duration).max().unwrap() + MS / 2;

        let (work, truths) = (on_track(&trace, "gpu"), named(&trace, "truth"));
        assert_eq!((work.len(), truths.len()), (8, 8));
        for (work, truth) in work.iter().zip(truths) {
            let (early, late) = (truth.begin - margin, truth.end.unwrap() + 2 * margin);
            assert!(
                early <= work.begin && work.end.unwrap() <= late,
                "{work:?} {truth:?}"
            );
            assert!(work.duration() + margin >= 20 * MS, "{work:?}");
        }
    }
}

#[test]
fn an_estimate_lies_between_submit_and_finish_and_says_so() {
    for drift in ["0", "0.01", "-0.01"] {
        let outcome = recorded(&format!("estimated {drift}"));
        notes(&outcome, "is an estimate (its duration is not): 8.");
        let trace = outcome.trace();
        let finished = trace.timeline.get("finished").begin;
        for (work, submitted) in on_track(&trace, "gpu")
            .iter()
            .zip(named(&trace, "submitted"))
        {
            assert!(
                submitted.begin <= work.begin + MS / 2,
                "{work:?} {submitted:?}"
            );
            assert!(
                work.end.unwrap() <= finished + MS / 2,
                "{work:?} {finished}"
            );
        }
    }
}

#[test]
fn what_is_submitted_in_a_pause_is_left_out() {
    let outcome = recorded("paused");
    assert_eq!(lines(&outcome), ["around=101"]);
    assert_eq!(
        durations(&outcome.trace(), "gpu"),
        ["after 100", "before 1"]
    );
    assert!(!outcome.stderr.contains("never finished"));
}

#[test]
fn a_capture_is_charged_with_its_own_work() {
    let outcome = program(Build::On, "captured").succeed();
    assert_eq!(outcome.stdout, "first=10\nsecond=1000\nmeasured=10000\n");
    let first = Trace::read(&outcome.folder().join("first.pftrace"));
    assert_eq!(durations(&first, "gpu"), ["inside 10"]);
}

#[test]
fn the_ring_keeps_the_latest_work() {
    let outcome = program(Build::On, "ring")
        .env("GPU_ANNOTATE", "ring")
        .env("GPU_ANNOTATE_LIMIT", "1M")
        .succeed();
    let work = durations(&Trace::read(&outcome.folder().join("ring.pftrace")), "gpu");
    assert!(work.contains(&"work 99999 5".into()), "{}", work.len());
    assert!((1000..50_000).contains(&work.len()), "{}", work.len());
}

#[test]
fn memory_is_bounded_however_much_is_outstanding() {
    let peak_kib = |count: u64| {
        let run = program(Build::On, &format!("outstanding {count}"));
        let outcome = run.env("GPU_ANNOTATE", "summary").succeed();
        notes(&outcome, "given up on, since too much was outstanding");
        outcome.stdout.trim().parse::<u64>().unwrap()
    };
    let (some, many) = (peak_kib(300_000), peak_kib(1_500_000));
    assert!(many < some + 8192, "{some} KiB, then {many} KiB");
}

#[test]
fn the_host_cannot_tell() {
    let off = program(Build::Off, "harmless").succeed().stdout;
    assert_eq!(off, "Some(9)\nQueue { .. } Work { .. }\n0\n");
    assert_eq!(program(Build::On, "harmless").succeed().stdout, off);
    for tool in Tool::ALL {
        let run = program(Build::On, "harmless").under(tool);
        assert_eq!(run.succeed().stdout, off);
    }
}

#[test]
fn work_that_crosses_a_fork_is_the_parents() {
    let traces = recorded("harmless");
    let traces = traces.traces().into_iter().map(|file| Trace::read(&file));
    let work = traces.map(|trace| durations(&trace, "(panicked while formatting)"));
    assert_eq!(
        sorted(work),
        [
            vec!["(panicked while formatting) 1", "inherited 5"],
            vec!["child's 5"]
        ]
    );
}

#[test]
fn the_time_between_two_captures_is_not_idle_time() {
    for ranges in ["with-ranges", "without-ranges"] {
        let outcome = program(Build::On, &format!("saturated {ranges}")).succeed();
        let device = &report(&outcome, "--idle")["devices"][0];
        assert!(device["unknown_ns"].as_u64() > Some(150 * MS), "{device}");
        let run = Run::program(cargo::command()).args(["report", "--idle"]);
        let text = run.args(outcome.traces()).succeed().stdout;
        assert!(text.contains("does not count as idle"), "{text}");
    }
}
