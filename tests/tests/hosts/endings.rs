//! Tests that every way of ending a host does end it, and leaves a readable trace.

use crate::comparison::{cannot_tell, cannot_tell_under, loses_nothing};
use crate::host::{self, Mode, RECORDED};
use gpu_annotate_tests::Build;
use gpu_annotate_tests::trace::Trace;

#[test]
fn a_panic_hook_may_join_the_thread_of_the_first_annotation() {
    loses_nothing("panic-hook { thread { witness } } catch { panic } witness");
    loses_nothing("panic-hook { thread { witness flush } } panic");
}

#[test]
fn a_panic_hook_may_make_the_first_annotation_and_exit() {
    loses_nothing("panic-hook { witness exit:3 } panic");
    loses_nothing("witness chain-panic-hook { witness flush summary } thread { panic } witness");
}

#[test]
fn a_plugins_constructor_may_annotate_and_flush() {
    loses_nothing("load { witness flush } witness");
    loses_nothing("load { flood:200000 witness summary } in-plugin { witness } unload");
}

#[test]
fn a_plugins_constructor_may_annotate_and_panic() {
    loses_nothing("load { witness panic } witness");
}

#[test]
fn a_plugins_constructor_may_annotate_and_exit() {
    loses_nothing("load { witness exit:3 }");
    loses_nothing("witness load { witness exit:3 }");
}

#[test]
fn a_plugin_may_annotate_while_it_is_unloaded() {
    loses_nothing("load { witness at-exit { witness flush } } unload witness");
    loses_nothing("load { } thread { in-plugin { witness } } unload thread { witness }");
}

#[test]
fn a_plugin_whose_first_annotation_is_in_its_destructor_leaves_nothing_behind() {
    let script = "load { at-exit { fields:a push flush } } thread { unload } sleep:300 witness";
    let outcome = cannot_tell(script);
    outcome.complains(&["unloaded"]);
    assert_eq!(host::count(&outcome, "witness"), 1);
    cannot_tell_under(Mode::Set("ring"), script);
}

#[test]
fn exit_in_a_signal_handler_ends_a_busy_host() {
    for _ in 0..10 {
        loses_nothing("witness on-signal:TERM { exit } signal-soon:TERM flood:99999999999999");
    }
}

#[test]
fn exit_in_a_signal_handler_may_interrupt_a_flush_or_a_summary() {
    for call in ["flush", "summary", "pause resume", "track:a release:a"] {
        let forever = format!("repeat:99999999999999 {{ scope {call} }}");
        cannot_tell(&format!(
            "mark on-signal:TERM {{ exit }} signal-soon:TERM {forever}"
        ));
    }
}

#[test]
fn a_signal_handler_may_annotate_in_the_middle_of_an_annotation() {
    let handler = "on-signal:USR2 { scope { mark } }";
    let outcome = cannot_tell(&format!(
        "scope {{ mark }} {handler} signal-often:USR2 flood:100000"
    ));
    assert_eq!(host::count(&outcome, "flood"), 100_000);
}

#[test]
fn our_threads_take_no_signal_that_the_host_waits_for() {
    loses_nothing("witness wait-for-signal:TERM { flush sleep:20 } list-signals");
}

#[test]
fn a_host_whose_main_ends_in_pthread_exit_ends() {
    loses_nothing("witness pthread-exit");
    loses_nothing("at-exit { witness } beside { sleep:50 witness } pthread-exit");
}

#[test]
fn a_c_host_with_an_annotated_plugin_ends_in_pthread_exit() {
    loses_nothing("load { } in-plugin { witness } pthread-exit");
}

#[test]
fn an_annotated_allocator_does_not_keep_a_host_alive_after_pthread_exit() {
    loses_nothing("in-allocator { mark } witness pthread-exit");
}

#[test]
fn an_exit_handler_may_make_the_first_annotation_after_pthread_exit() {
    loses_nothing("at-exit { witness sleep:200 list-descriptors witness } pthread-exit");
}

#[test]
fn an_exit_handler_may_capture_after_pthread_exit() {
    for (before, inside) in [
        ("start-capture:a.pftrace", "mark finish-capture"),
        ("mark", "start-capture:a.pftrace mark finish-capture"),
        ("mark", "start-capture:missing/a.pftrace"),
        (
            "beside { sleep:100 }",
            "start-capture:a.pftrace finish-capture",
        ),
    ] {
        let script = format!("{before} at-exit {{ {inside} sleep:300 create:5.db }} pthread-exit");
        cannot_tell_under(host::STANDBY, &script);
    }
}

#[test]
fn the_program_may_exit_while_the_first_annotation_waits_for_the_loader() {
    loses_nothing(
        "at-thread-exit { witness } beside { sleep:300 mark } sleep:100 load { sleep:600 exit:3 }",
    );
}

#[test]
fn two_copies_of_the_recorder_do_not_keep_each_other_alive() {
    loses_nothing("witness load { } in-plugin { witness } pthread-exit");
}

#[test]
fn a_host_that_only_wants_a_summary_ends_in_pthread_exit() {
    let outcome = host::run(Mode::Set("summary"), "scope pthread-exit");
    assert_eq!(outcome.status.code(), Some(0));
    assert!(outcome.stderr.contains("scope"), "{}", outcome.stderr);
}

#[test]
fn a_forked_worker_that_leaves_by_underscore_exit_keeps_its_ranges() {
    let outcome = cannot_tell("mark fork { repeat:5 { scope } _exit }");
    assert_eq!(host::count(&outcome, "scope"), 5);
    loses_nothing("witness fork { thread { witness } fork { witness _exit } witness abort }");
}

#[test]
fn a_forked_worker_keeps_its_ranges_though_its_parent_never_annotated() {
    let outcome = cannot_tell("fork { repeat:5 { scope } _exit }");
    assert_eq!(host::count(&outcome, "scope"), 5);
}

#[test]
fn a_daemon_records_on_after_its_parent_has_left() {
    loses_nothing(
        "witness flush daemon close-from:0 chdir:run create:data.db witness daemon witness",
    );
}

#[test]
fn a_flush_keeps_all_before_an_abrupt_end() {
    for ending in ["_exit", "abort", "raise:KILL", "exec { witness }"] {
        loses_nothing(&format!("witness thread {{ witness }} flush {ending}"));
    }
}

#[test]
fn an_aborting_panic_keeps_the_trace() {
    let aborting = &Build::AbortLto.with("-p gpu-annotate-hosts --bin host")["host"];
    // A hook that replaces ours has to flush, as the manual says.
    for hook in ["", "chain-panic-hook { }", "panic-hook { flush }"] {
        let script = format!("repeat:5 {{ scope }} {hook} panic");
        let run = host::supervised(RECORDED, aborting).args([&script]);
        let outcome = host::to_file(RECORDED, run).finish();
        assert_eq!(outcome.status.code(), Some(128 + libc::SIGABRT), "{script}");
        assert_eq!(host::count(&outcome, "scope"), 5, "{script}");
    }
}

#[test]
fn the_files_of_busy_ranks_that_were_terminated_can_be_joined() {
    let script = "mark flush repeat:1000 { long:3000 } raise:TERM";
    let mut joined = Vec::new();
    for rank in 0..20 {
        let run = host::prepare(RECORDED, script)
            .env("RANK", rank.to_string())
            .env("WORLD_SIZE", "20");
        let outcome = run.finish();
        assert_eq!(outcome.status.code(), Some(128 + libc::SIGTERM));
        joined.extend(std::fs::read(&outcome.traces()[0]).unwrap());
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, joined).unwrap();
    assert_eq!(Trace::read(file.path()).timeline.count("mark"), 20);
}

#[test]
fn a_host_may_fork_and_exit_beside_busy_threads() {
    let busy = "beside { repeat:2000 { scope { names track release } summary } }";
    let script = format!("{busy} {busy} repeat:10 {{ fork {{ witness names track flush }} }}");
    let outcome = cannot_tell_under(RECORDED, &script);
    assert_eq!(host::count(&outcome, "witness"), 10);
}
