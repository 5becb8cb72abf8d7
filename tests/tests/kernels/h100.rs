//! The right figures of the H100's logs, in a trace, a capture, the ring and the summary.
//!
//! They follow from the programs, whose kernels spin for a known time; docs/gpu-check.md lists them.

use crate::recording::{OUTPUTS, Output, Recording};
use crate::support::{lines_of, log, replayed};
use serde_json::{Value, json};
use std::collections::BTreeMap;

const MIB: u64 = 1 << 20;

/// Checks a log's recording in each kind of file.
fn everywhere(name: &str, words: &str, check: impl Fn(&Recording, Output)) {
    for output in OUTPUTS {
        check(&Recording::quiet(output.replay(name, words)), output);
    }
}

fn traced(name: &str, words: &str) -> Recording {
    Recording::quiet(Output::Trace.replay(name, words))
}

/// Whether a log's line is the record of a copy, a memset or a kernel.
fn is_work(line: &&Value) -> bool {
    [1, 2, 10].iter().any(|kind| line["record"] == *kind)
}

/// Returns these keys of each entry of one of the report's lists.
fn entries(recording: &Recording, list: &str, keys: &[&str]) -> Value {
    let pick = |entry: &Value| Value::from_iter(keys.iter().map(|key| entry[key].clone()));
    recording.list(list).iter().map(pick).collect()
}

#[test]
fn a_helper_threads_work_is_inferred() {
    everywhere("threads", "kernels", |recording, _| {
        recording.has_ms("device_ns", &[("forward", 30.0)]);
        recording.has_ms("inferred_device_ns", &[("forward", 30.0)]);
    });
}

#[test]
fn pytorchs_backward_gets_all_that_its_autograd_thread_launched() {
    let lines = lines_of("torch-train");
    let calls = lines.iter().filter(|line| line["call"].is_string());
    let correlation = |line: &Value| line["correlation"].as_u64().unwrap();
    let threads = BTreeMap::from_iter(calls.map(|call| (correlation(call), &call["thread"])));
    let work = lines.iter().filter(is_work);
    let of_autograd = work.filter(|work| *threads[&correlation(work)] != lines[0]["thread"]);
    let duration = |work: &Value| work["end"].as_u64().unwrap() - work["start"].as_u64().unwrap();
    let ms = of_autograd.map(duration).sum::<u64>() as f64 / 1e6;
    assert!(ms > 10.0);

    // The thread has ranges of CUB's, so only its name, which logs lack, makes it a helper.
    let replay = Output::Trace.replay("torch-train", "kernels");
    let recording = Recording::quiet(replay.args(["--thread-name", "pt_autograd_0"]));
    recording.has_ms("inferred_device_ns", &[("backward", ms), ("forward", 0.0)]);
}

#[test]
fn all_the_work_of_candle_and_of_pytorchs_graph_is_recorded() {
    for name in ["candle", "torch-graph"] {
        let lines = lines_of(name);
        let work = lines.iter().filter(is_work);
        let recording = traced(name, "kernels");
        let calls = recording
            .list("kernels")
            .iter()
            .map(|row| row["calls"].as_u64().unwrap());
        assert_eq!(calls.sum::<u64>(), work.count() as u64);
        for caveat in ["never_finished_work", "invalid_work"] {
            assert_eq!(recording.json["caveats"][caveat], 0, "{caveat}");
        }
    }
}

#[test]
fn only_polls_get_a_futures_work_and_a_note_suggests_per_poll() {
    let recording = traced("tasks", "kernels");
    recording.has_ms("device_ns", &[("polled request", 30.0)]);
    assert_eq!(recording.row("polled request")["calls"], 20);
    recording.note(&["75.0 ms", "no range"]);
    recording.note(&["`main`", "per_poll"]);
    recording.summary_has(&["30.0 ms", "polled request"]);
}

#[test]
fn a_copy_to_pageable_memory_is_a_wait_that_starves_the_gpu() {
    everywhere("starve", "kernels", |recording, output| {
        recording.has_ms("wait_ns", &[("sample", 99.6), ("forward", 0.0)]);
        recording.has_ms("starved_ns", &[("tokenize", 38.0), ("log", 9.5)]);
        assert_eq!(
            entries(recording, "waits", &["name", "call", "calls", "pageable"]),
            json!([["sample", "cuMemcpyDtoHAsync_v2", 20, true]])
        );
        let finding = &recording.json["overview"]["findings"][0];
        assert_eq!(
            [&finding["kind"], &finding["name"]],
            ["starved", "tokenize"]
        );
        assert_eq!(finding["wait"]["name"], "sample");
        if output != Output::Ring {
            recording.summary_has(&["99.6 ms", "cuMemcpyDtoHAsync_v2", "sample"]);
        }
    });
}

#[test]
fn each_kind_of_blocking_call_is_a_wait_and_no_other_call_is() {
    for output in [Output::Trace, Output::Ring] {
        let recording = Recording::quiet(output.replay("waits", "kernels"));
        let ms = |name| recording.row(name)["wait_ns"].as_f64().unwrap() / 1e6;
        for (name, least, most) in [
            ("stream sync", 29.5, 30.5),
            ("context sync", 29.5, 30.5),
            ("event sync", 29.5, 30.5),
            ("pageable download", 29.5, 30.5),
            ("free", 29.0, 31.0),
            ("pageable upload", 50.0, 90.0),
            ("full queue", 3.0, 20.0),
            ("pinned download", 0.0, 0.0),
            ("pinned upload", 0.0, 0.0),
            ("polling", 0.0, 0.0),
        ] {
            assert!((least..=most).contains(&ms(name)), "{name}: {}", ms(name));
        }
    }
}

#[test]
fn allocations_are_recorded_only_with_the_word_memory() {
    everywhere("memory", "kernels,memory", |recording, output| {
        assert_eq!(recording.row("grow cache")["retained_bytes"], 160 * MIB);
        assert_eq!(recording.row("forward")["allocated_bytes"], 5 * 128 * MIB);
        assert_eq!(recording.row("forward")["retained_bytes"], 0);
        // The capture begins after the weights are loaded.
        if output != Output::Capture {
            assert_eq!(recording.row("load weights")["retained_bytes"], 512 * MIB);
            assert_eq!(recording.row("attention")["peak_bytes"], 1024 * MIB);
        }
        if output != Output::Ring {
            recording.summary_has(&["160 MiB", "grow cache"]);
        }
    });
    assert!(traced("memory", "kernels").row("forward")["allocated_bytes"].is_null());
}

#[test]
fn queues_have_the_names_of_their_streams() {
    everywhere("streams", "kernels", |recording, output| {
        assert_eq!(
            entries(recording, "queues", &["name", "calls"]),
            json!([["compute", 10], ["copies", 5]])
        );
        if output != Output::Ring {
            recording.summary_has(&["copies"]);
        }
    });
}

#[test]
fn refused_launches_are_errors_and_not_missing_kernels() {
    everywhere("refused", "kernels", |recording, output| {
        assert_eq!(
            entries(recording, "errors", &["name", "call", "code", "count"]),
            json!([["step", "cuLaunchKernel", 1, 5]])
        );
        assert_eq!(recording.json["caveats"]["never_finished_work"], 0);
        if output != Output::Ring {
            recording.summary_has(&["5", "cuLaunchKernel", "step"]);
        }
    });
}

#[test]
fn a_fault_names_its_call_and_the_work_since_the_last_good_wait() {
    for output in OUTPUTS {
        let recording = Recording::of(output.replay("fault", "kernels").succeed());
        assert_eq!(
            entries(&recording, "errors", &["name", "call", "code", "count"]),
            json!([["last", "cuStreamSynchronize", 700, 1]])
        );
        assert!(!recording.note(&["store"]).contains("mlp"));
    }
}

#[test]
fn a_hang_names_its_call_and_the_work_since_the_last_good_wait() {
    let run = replayed(&log("hang")).args(["--kill-after", "4"]);
    let recording = Recording::of(run.finish());
    let note = recording.note(&["cuStreamSynchronize", "attention"]);
    assert!(!note.contains("mlp"), "{note}");
}
