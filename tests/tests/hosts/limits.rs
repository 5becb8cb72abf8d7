//! Tests that no shortage of memory, threads, descriptors or disk is fatal, and that memory is
//! modest.

use crate::comparison::{cannot_tell, loses_nothing, messages};
use crate::host::{self, Mode, RECORDED};

/// Returns how much recording raises the script's peak memory, in MiB.
fn added_memory(script: &str) -> u64 {
    let peak = |mode| {
        let run = host::prepare(mode, &format!("{script} print-peak-memory"));
        let outcome = run.env("GPU_ANNOTATE_OUTPUT", "/dev/null").succeed();
        outcome.stdout.trim().parse::<u64>().unwrap()
    };
    peak(RECORDED).saturating_sub(peak(Mode::Idle)) >> 10
}

#[test]
fn memory_is_not_names_times_threads() {
    let added = added_memory("register-names:100000 together:500 { scope }");
    assert!(added < 64, "{added} MiB");
}

#[test]
fn memory_follows_use_at_ten_times_the_names_and_threads() {
    let added = added_memory("register-names:1000000 together:5000 { scope }");
    assert!(added < 640, "{added} MiB");
}

#[test]
fn names_that_one_thread_has_used_cost_the_others_nothing() {
    let alone = added_memory("flood-names:100000");
    let added = added_memory("flood-names:100000 together:500 { scope names }");
    assert!(added < alone + 32, "{alone} MiB, then {added}");
}

#[test]
fn threads_that_have_ended_keep_no_memory() {
    let added = added_memory("repeat:100 { together:100 { scope { names } } }");
    assert!(added < 32, "{added} MiB");
}

#[test]
fn an_allocation_costs_less_than_a_kibibyte() {
    let added = added_memory("flood-allocations:262144");
    assert!(added < 256, "{added} MiB");
}

#[test]
fn two_thousand_threads_fit_under_a_limit_on_memory() {
    // The threads' stacks take 520 MiB of the 640 MiB allowed.
    loses_nothing("limit-memory:655360 together:2000 { scope { witness } }");
}

#[test]
fn a_failed_allocation_for_events_costs_only_events() {
    let script = "scope flush limit-memory:0 flood:300000";
    let outcome = cannot_tell(script);
    let is_whole = host::count(&outcome, "flood") == 300_000;
    assert_eq!(
        is_whole,
        messages(&outcome).is_empty(),
        "{}",
        outcome.stderr
    );
}

#[test]
fn the_first_annotation_may_find_little_memory() {
    for room in [0, 256, 1024, 4096] {
        cannot_tell(&format!("limit-memory:{room} flood:100000"));
    }
}

#[test]
fn a_host_that_cannot_start_threads_goes_on() {
    let outcome = cannot_tell("limit-threads witness flood:100000 flush witness");
    let is_whole = host::count(&outcome, "witness") == 2;
    assert!(is_whole || !messages(&outcome).is_empty());
    loses_nothing("witness limit-threads flood:100000 witness");
}

#[test]
fn a_host_may_give_up_root() {
    loses_nothing("witness give-up-root witness flush fork { witness }");
}

#[test]
fn a_host_with_no_descriptor_to_spare_goes_on() {
    loses_nothing("witness limit-descriptors:3 witness flush create:data.db");
    cannot_tell("limit-descriptors:0 mark flush mark");
}

#[test]
fn we_do_not_take_the_hosts_last_descriptor() {
    cannot_tell("limit-descriptors:4 mark create:data.db flush");
}

#[test]
fn a_limit_on_file_size_ends_the_trace_with_one_message() {
    for script in [
        "limit-file-size:20000 witness flush flood:20000 flush list-signals",
        "fork { limit-file-size:20000 witness flush flood:20000 list-signals }",
        "mark fork { limit-file-size:20000 witness flush flood:20000 list-signals }",
    ] {
        let outcome = cannot_tell(script);
        assert_eq!(host::count(&outcome, "witness"), 1, "{script}");
        assert_eq!(messages(&outcome).len(), 1, "{script}: {}", outcome.stderr);
    }
    cannot_tell("limit-file-size:0 mark flush");
}

#[test]
fn a_message_that_passes_the_limit_on_file_size_is_not_fatal() {
    let script = "redirect:2 limit-file-size:20 scope flush";
    let outcome = host::run(Mode::Set("trace,summary,nonsense"), script);
    assert_eq!(outcome.status.code(), Some(0));
}
