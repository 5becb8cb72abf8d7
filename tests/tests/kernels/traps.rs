//! The ways in which CUPTI is known to lose kernels, which the stand-in imitates.

use crate::support::{device_work, figure, messages, on_releases, on_stand_in, recorded, says};
use gpu_annotate_tests::trace::Trace;
use gpu_annotate_tests::{Outcome, Run};
use std::path::PathBuf;

const MS: u64 = 1_000_000;

fn in_standby(run: Run) -> Run {
    on_stand_in(run.env("GPU_ANNOTATE", "standby,kernels"))
}

fn work_in(outcome: &Outcome, file: &str) -> usize {
    device_work(&Trace::read(&outcome.folder().join(file))).len()
}

#[track_caller]
fn notes(outcome: &Outcome, note: &str) {
    assert!(outcome.stderr.contains(note), "{}", outcome.stderr);
}

/// Asserts that the trace has `count` work items, and that each begins within the host's ranges.
#[track_caller]
fn is_on_the_hosts_clock(trace: &Trace, count: usize) {
    let spans = trace.timeline.spans.iter();
    let host = || spans.clone().filter(|span| span.track.is_none());
    let begin = host().map(|span| span.begin).min().unwrap();
    let end = host().filter_map(|span| span.end).max().unwrap();
    let work = device_work(trace);
    assert_eq!(work.len(), count);
    for span in work {
        assert!((begin - MS..end + MS).contains(&span.begin), "{span:?}");
    }
}

#[test]
fn kernels_have_true_times_after_a_late_start_and_an_idle_gpu() {
    for run in on_releases(|| recorded("late_and_idle")) {
        let outcome = run.succeed();
        assert_eq!(figure(&outcome, "measured"), figure(&outcome, "spun_ns"));
        is_on_the_hosts_clock(&outcome.trace(), 4);
    }
}

#[test]
fn a_step_of_the_wall_clock_moves_no_kernel() {
    let run = recorded("hundred").env("STAND_IN_MODE", "clock-steps");
    is_on_the_hosts_clock(&on_stand_in(run).succeed().trace(), 100);
}

#[test]
fn times_on_another_clock_are_left_out_and_named() {
    let run = recorded("hundred").env("STAND_IN_MODE", "other-clock");
    let outcome = on_stand_in(run).succeed();
    says(&outcome, &["times outside the run"]);
    notes(&outcome, "impossible times, left out: 100.");
}

#[test]
fn a_capture_waits_briefly_for_its_last_kernels() {
    let outcome = in_standby(recorded("busy_capture").args(["50"])).succeed();
    assert_eq!(work_in(&outcome, "busy.pftrace"), 601);
}

#[test]
fn a_capture_that_a_signal_ends_waits_for_its_kernels_too() {
    let run = in_standby(recorded("signalled_captures"));
    let outcome = run.env("GPU_ANNOTATE_SIGNAL", "USR1").succeed();
    let work = |file: &PathBuf| device_work(&Trace::read(file)).len();
    assert_eq!(Vec::from_iter(outcome.traces().iter().map(work)), [20; 3]);
}

#[test]
fn one_long_kernel_holds_back_few_others_and_they_are_counted() {
    let outcome = in_standby(recorded("busy_capture").args(["3000"])).succeed();
    let missing = 601 - work_in(&outcome, "busy.pftrace");
    assert!((1..=64).contains(&missing), "{missing}");
    notes(&outcome, &format!("never finished: {missing}."));
}

#[test]
fn launches_whose_records_go_to_another_client_are_counted() {
    let outcome = on_stand_in(recorded("later_client")).succeed();
    says(&outcome, &["50 launches got no record", "PyTorch"]);
    notes(&outcome, "never finished: 50.");
}

#[test]
fn another_clients_buffer_is_not_freed() {
    let outcome = on_stand_in(recorded("earlier_client")).succeed();
    says(&outcome, &["a buffer of another profiler", "PyTorch"]);
    notes(&outcome, "never finished: 100.");
}

#[test]
fn launches_into_a_graph_are_not_missed() {
    let outcome = on_stand_in(recorded("kinds")).succeed();
    assert!(!outcome.stderr.contains("never"), "{}", outcome.stderr);
}

#[test]
fn cupti_rests_in_standby() {
    let run = recorded("long_standby").env("STAND_IN_MODE", "counts");
    let outcome = in_standby(run).succeed();
    assert_eq!(messages(&outcome), [""; 0]);
    assert_eq!(work_in(&outcome, "after.pftrace"), 10);
    assert_eq!(figure(&outcome, "records"), 11);
}

#[test]
fn a_gpu_that_no_cupti_knows_is_named() {
    let run = recorded("host_only").env("STAND_IN_FAIL", "cuptiSubscribe=2");
    let outcome = on_stand_in(run).succeed();
    says(&outcome, &["does not support this GPU", "Turing"]);
}
