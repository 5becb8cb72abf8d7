//! `tools/replay` itself: what it reproduces of a log, and how it ends.

use crate::support::{device_work, figure, lines_of, log, on_stand_in, program, replayed, text_of};
use gpu_annotate_tests::{Run, cargo, repository, sorted};
use serde_json::Value;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;

/// Prepares a replay of a log with this text.
fn replayed_text(text: &str) -> Run {
    let run = replayed(Path::new("log.jsonl"));
    std::fs::write(run.path("log.jsonl"), text).unwrap();
    run
}

#[test]
fn ranges_and_kernels_have_the_logs_times_to_the_nanosecond() {
    let lines = lines_of("threads");
    let time =
        |line: &Value, key: &str| line[key].as_u64().unwrap() - lines[0]["t"].as_u64().unwrap();
    let pushes = lines.iter().filter(|line| line["range"] == "push");
    let kernels = lines.iter().filter(|line| line["record"] == 10);

    let trace = replayed(&log("threads")).succeed().trace();
    let is_range = |span: &&gpu_annotate_tests::Span| ["set-up", "forward"].contains(&&*span.title);
    let begins = sorted(
        trace
            .timeline
            .spans
            .iter()
            .filter(is_range)
            .map(|s| s.begin),
    );
    assert_eq!(
        Vec::from_iter(begins.iter().map(|begin| begin - begins[0])),
        Vec::from_iter(pushes.map(|line| time(line, "t")))
    );
    let work = device_work(&trace).into_iter();
    assert_eq!(
        sorted(work.map(|span| (span.begin - begins[0], span.duration()))),
        sorted(kernels.map(|line| (time(line, "start"), time(line, "end") - time(line, "start"))))
    );
}

#[test]
fn each_thread_of_the_log_has_a_buffer_of_its_own_with_only_the_enabled_kinds() {
    let run = replayed(&log("threads")).env("STAND_IN_MODE", "counts");
    let outcome = run.succeed();
    assert_eq!(figure(&outcome, "records"), 10);
    assert_eq!(figure(&outcome, "buffers"), 10);

    let run = replayed(&log("threads")).env("STAND_IN_MODE", "counts");
    let outcome = run.env("GPU_ANNOTATE", "trace").succeed();
    assert_eq!(figure(&outcome, "records"), 0);
}

#[test]
fn an_unfinished_kernel_withholds_its_buffer() {
    let run = replayed(&log("hang")).args(["--max-gap", "1", "--kill-after", "1.2"]);
    let outcome = run.finish();
    assert_eq!(outcome.status.signal(), Some(libc::SIGKILL));
    assert_eq!(device_work(&outcome.trace()).len(), 0);
}

/// As on an H100, the last by-node replay's first kernel ends with that of the last whole replay.
#[test]
fn whole_replays_overwrite_the_last_replay_by_node() {
    let run = Run::program(program()).args(["switch_to_whole_graphs"]);
    let stdout = on_stand_in(run).succeed().stdout;
    let records = stdout.lines().map(|line| line.split_once(' ').unwrap());
    let (kinds, ms): (Vec<_>, Vec<u64>) = records
        .map(|(k, ms)| (k, ms.parse::<u64>().unwrap()))
        .unzip();
    assert_eq!(kinds, ["node", "node", "node", "node", "whole", "whole"]);
    assert_eq!([ms[0], ms[1], ms[3]], [10, 20, 20]);
    assert!(ms[2] >= 70 && ms[4] >= 30 && ms[5] >= 30, "{ms:?}");
}

#[test]
fn a_log_that_ends_inside_a_call_ends_as_a_kill_would() {
    let text = text_of("hang");
    let last_call = text
        .rfind(r#""call":"cuStreamSynchronize","exit":1"#)
        .unwrap();
    let outcome = replayed_text(&text[..last_call]).finish();
    assert_eq!(outcome.status.signal(), Some(libc::SIGKILL));
    let spans = outcome.trace().timeline.spans;
    let last = spans.iter().find(|span| span.title == "last").unwrap();
    assert_eq!(last.end, None);
}

#[test]
fn the_loop_can_be_repeated_and_idle_time_left_out() {
    let run = replayed(&log("eager")).args(["--repeat", "3", "--max-gap", "0.001"]);
    let trace = run.succeed().trace();
    assert_eq!(trace.timeline.count("decode step"), 60);
    assert_eq!(device_work(&trace).len(), 3 * 260);
    let set_up = trace.timeline.spans.iter().find(|s| s.title == "set-up");
    assert!(set_up.unwrap().duration() < 10_000_000);
}

#[test]
fn bad_input_gets_one_line_and_status_2() {
    for (run, cause) in [
        (replayed(Path::new("missing")), "No such file"),
        (replayed_text(""), "no call and no range"),
        (replayed_text("{\"t\":1}\nnot JSON\n"), "line 2"),
        (replayed_text("{\"t\":1,\"raw\":\"xy\"}\n"), "hexadecimal"),
        (replayed_text("").args(["--repeat", "0"]), "needs a number"),
        (replayed_text("").args(["--fast"]), "no option --fast"),
    ] {
        let outcome = run.finish();
        assert_eq!(outcome.status.code(), Some(2));
        outcome.complains(&[cause]);
    }
}

#[test]
fn the_script_builds_the_program_and_passes_the_settings_on() {
    // The script then finds the build that the other tests use.
    program();
    let (_, summary) = cargo::succeed(
        Command::new(repository("tools/replay"))
            .arg(log("eager"))
            .env("CARGO_TARGET_DIR", cargo::scratch())
            .env("REPLAY_PROFILE", "checked")
            .env("GPU_ANNOTATE", "summary,kernels"),
    );
    let is_the_step = |line: &str| line.contains("37.2 ms") && line.ends_with("decode step");
    assert!(summary.lines().any(is_the_step), "{summary}");
}
