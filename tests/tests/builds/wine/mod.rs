//! Tests annotations on Windows, under Wine, at the start and end of a thread, a process and a DLL.

mod link;

use gpu_annotate_tests::cargo::scratch;
use gpu_annotate_tests::trace::Trace;
use gpu_annotate_tests::{Outcome, Run, sorted};
use std::os::unix::process::ExitStatusExt;
use std::sync::OnceLock;

/// Prepares to run Wine. SIGKILL ends a program that waits for ever, and SIGXCPU one that spins.
fn wine(processor_seconds: u32) -> Run {
    let limit = format!("--cpu={processor_seconds}:");
    Run::program("timeout")
        .args(["--signal=KILL", "120", "prlimit", &limit, "wine"])
        .env("WINEPREFIX", scratch().join("wine-prefix"))
        .env("WINEDEBUG", "-all")
}

fn prepare(words: &str) -> Run {
    static PROGRAMS: OnceLock<link::Programs> = OnceLock::new();
    let programs = PROGRAMS.get_or_init(|| {
        let programs = link::build();
        wine(120).args(["wineboot"]).succeed();
        programs
    });
    wine(10)
        .args([&programs.host, &programs.plugin])
        .args(words.split(' '))
}

/// Runs the program, and asserts its status.
///
/// At exit, Wine 8 may kill a thread that holds one of Wine's own spin locks, and then spins on it
/// for ever. That also happens without this library, so such a run is repeated. The library's
/// waits sleep, so a run that hangs in one of them is not repeated.
#[track_caller]
fn ends_with(status: i32, run: impl Fn() -> Run) -> Outcome {
    let mut outcome = run().finish();
    for _ in 0..2 {
        if outcome.status.signal() == Some(libc::SIGXCPU) {
            outcome = run().finish();
        }
    }
    let ended = outcome.status;
    assert_eq!(ended.code(), Some(status), "{ended}\n{}", outcome.stderr);
    outcome
}

/// Runs the steps with the recorder, and asserts the status and that no wait timed out with a
/// message.
#[track_caller]
fn recorded(status: i32, words: &str) -> Outcome {
    let outcome = ends_with(status, || prepare(words).env("GPU_ANNOTATE", "trace"));
    let complaints = outcome.complaints();
    let is_ours = |line: &&str| line.starts_with("gpu-annotate");
    assert!(!complaints.iter().any(is_ours), "{words}: {complaints:?}");
    outcome
}

/// Returns the titles of all events in all traces, sorted.
fn titles(outcome: &Outcome) -> Vec<String> {
    let traces = outcome.traces();
    let spans = traces
        .iter()
        .flat_map(|path| Trace::read(path).timeline.spans);
    sorted(spans.map(|span| span.title))
}

#[track_caller]
fn assert_has(outcome: &Outcome, expected: &[&str]) {
    let mut titles = titles(outcome);
    titles.dedup();
    for title in expected {
        assert!(titles.contains(&title.to_string()), "{title} in {titles:?}");
    }
}

const LOCALS: [&str; 4] = ["early local", "later local", "lone local", "thread"];

#[test]
fn an_idle_program_says_and_writes_nothing() {
    let words = "handlers locals hook plugin:handlers plugin:locals unload";
    let outcome = ends_with(0, || prepare(words));
    assert_eq!((outcome.traces(), outcome.stderr), (vec![], String::new()));
}

#[test]
fn thread_local_destructors_are_recorded() {
    assert_has(&recorded(0, "locals"), &LOCALS);
    assert_has(&recorded(0, "plugin:locals plugin:flush"), &LOCALS);
}

#[test]
fn exit_handlers_and_panic_hooks_are_recorded() {
    let expected = ["between", "first handler", "hook", "second handler"];
    assert_eq!(titles(&recorded(0, "handlers hook")), expected);
}

#[test]
fn a_return_from_main_or_a_panic_keeps_everything_and_prints_the_summary() {
    for (status, words) in [(0, "leak busy range"), (101, "leak busy range panic")] {
        let outcome = ends_with(status, || {
            prepare(words).env("GPU_ANNOTATE", "trace,summary")
        });
        assert_has(&outcome, &["open", "range", "started"]);
        assert!(outcome.stderr.contains("  range"), "{}", outcome.stderr);
    }
}

#[test]
fn process_exit_keeps_what_was_flushed() {
    for exit in ["exit", "thread-exit", "plugin:exit"] {
        let outcome = recorded(3, &format!("handlers locals busy range flush {exit}"));
        assert_has(&outcome, &["range", "thread"]);
    }
}

#[test]
fn a_recorder_in_a_dll_waits_for_nothing_at_exit() {
    let start = "plugin:handlers plugin:locals plugin:leak plugin:range plugin:flush plugin:busy";
    for (status, ending) in [(0, "range"), (3, "exit"), (3, "plugin:thread-exit")] {
        let outcome = recorded(status, &format!("{start} {ending}"));
        assert_has(&outcome, &["range", "thread"]);
    }
}

#[test]
fn a_dll_that_records_may_be_unloaded_and_loaded_again() {
    let outcome = recorded(0, "plugin:range unload plugin:range plugin:flush unload");
    assert_eq!(titles(&outcome), ["range", "range"]);
}

#[test]
fn a_dlls_constructor_may_annotate_and_flush() {
    let run = || {
        prepare("plugin:range plugin:flush")
            .env("GPU_ANNOTATE", "trace")
            .env("HOST_PLUGIN_CONSTRUCTOR", "range flush")
    };
    assert_eq!(titles(&ends_with(0, run)), ["range", "range"]);
}
