//! Tests standby, captures and `measure`, in the ways that a server and its tests use them.

use crate::comparison::{cannot_tell_under, messages};
use crate::host::{self, Mode, RECORDED, STANDBY, results, timeline};
use gpu_annotate_tests::{Outcome, Tool};

/// Runs a script, and asserts that it succeeds with no message from the library.
#[track_caller]
pub fn quietly(mode: Mode, script: &str) -> Outcome {
    let outcome = host::to_file(mode, host::prepare(mode, script)).succeed();
    assert_eq!(messages(&outcome), [""; 0]);
    outcome
}

#[track_caller]
pub fn assert_error(result: &str, part: &str) {
    assert!(
        result.starts_with("error") && result.contains(part),
        "{part:?} in {result:?}"
    );
}

#[test]
fn standby_has_no_file_no_thread_and_no_evaluated_argument() {
    let script = "scope { fields:a } names track flush note-evaluation note-summary print-threads";
    for (mode, opening) in [(STANDBY, ""), (Mode::Idle, "standby")] {
        let outcome = quietly(mode, &format!("{opening} {script}"));
        assert_eq!(results(&outcome), ["evaluates false", ""]);
        assert_eq!((&*outcome.stdout, &*outcome.stderr), ("1\n", ""));
        assert_eq!(host::timelines(&outcome).len(), 0);
    }
}

#[test]
fn standby_returns_after_a_capture_or_a_measurement() {
    let script = "capture:a.pftrace { note-evaluation } note-evaluation \
        measure { note-evaluation } note-evaluation";
    let once = ["evaluates true", "probe=1", "evaluates false"];
    assert_eq!(results(&quietly(STANDBY, script)), [once, once].concat());
}

#[test]
fn each_of_many_captures_opens_alone_and_has_its_own_figures() {
    let capture = |n| format!("mark capture:{n}.pftrace {{ repeat:{n} {{ thread {{ scope }} }} }}");
    let captures: Vec<_> = (1..=40).map(capture).collect();
    let outcome = quietly(STANDBY, &captures.join(" "));
    for (n, result) in (1..).zip(results(&outcome)) {
        assert_eq!(result, format!("scope={n}"));
        let paths = timeline(&outcome, &format!("{n}.pftrace")).paths();
        assert_eq!(paths, vec!["scope"; n]);
    }
    assert_eq!(outcome.traces().len(), 40);
}

#[test]
fn hundreds_of_captures_leave_no_memory_or_thread_behind() {
    let captures = |count| format!("repeat:{count} {{ capture:a.pftrace {{ flood:1000 names }} }}");
    let figures = "print-peak-memory sleep:200 print-threads";
    let script = format!("{} {figures} {} {figures}", captures(30), captures(300));
    let outcome = quietly(STANDBY, &script);
    let lines = outcome.stdout.lines();
    let figures: Vec<u64> = lines.map(|line| line.parse().unwrap()).collect();
    assert!(figures[2] < figures[0] + 4096, "{figures:?}");
    assert!(figures[3] <= 4, "{figures:?}");
}

#[test]
fn ranges_that_straddle_a_capture_never_close_another() {
    let script = "push:before hand-over scope { start { start-capture:a.pftrace } guard:a { mark } } \
        push:inside guard:b pop pop hand-over push:cut guard:c { finish-capture } \
        start-capture:b.pftrace guard:d pop hand-over finish-capture";
    let outcome = quietly(STANDBY, script);
    let first = timeline(&outcome, "a.pftrace");
    let expected = [
        "a",
        "a > !mark",
        "push inside",
        "push inside > b",
        "~handed over",
        "push cut",
        "push cut > c",
    ];
    assert_eq!(first.paths(), expected);
    let is_cut = |title| first.get(title).values.contains_key("unfinished");
    assert_eq!(["a", "push inside", "b"].map(is_cut), [false; 3]);
    assert_eq!(["handed over", "push cut", "c"].map(is_cut), [true; 3]);
    let second = timeline(&outcome, "b.pftrace");
    assert_eq!(second.paths(), ["d", "~handed over"]);
}

#[test]
fn a_push_in_standby_does_not_steal_or_give_a_pop() {
    let script = "start-capture:a.pftrace push:old finish-capture push:unseen \
        start-capture:b.pftrace push:new mark pop pop named:between pop named:after finish-capture";
    let paths = timeline(&quietly(STANDBY, script), "b.pftrace").paths();
    assert_eq!(
        paths,
        ["push new", "push new > !mark", "!between", "!after"]
    );
}

#[test]
fn a_capture_has_the_names_that_were_given_in_standby() {
    let script = "name-thread:old name-stream:7 capture:a.pftrace { mark } \
        capture:b.pftrace { mark stream:7 { scope } }";
    let second = timeline(&quietly(STANDBY, script), "b.pftrace");
    assert_eq!(second.thread_names[&second.get("mark").thread], "old");
    let track = second.get("scope").track.clone().unwrap();
    assert!(track.contains("stream 7"), "{track}");
}

#[test]
fn captures_beside_busy_threads_show_only_true_nesting() {
    let busy = "beside { repeat:99999999999 { guard:a { scope { mark } start } sleep:0 } }";
    let captures: Vec<_> = (0..20)
        .map(|n| format!("capture:{n}.pftrace {{ sleep:1 }}"))
        .collect();
    let outcome = quietly(STANDBY, &format!("{busy} {busy} {}", captures.join(" ")));
    let possible = [
        "a",
        "a > scope",
        "a > scope > !mark",
        "scope",
        "scope > !mark",
        "!mark",
        "~hosts:start",
    ];
    for timeline in host::timelines(&outcome) {
        for path in timeline.paths() {
            assert!(possible.contains(&path.as_str()), "{path}");
        }
    }
}

#[test]
fn a_capture_beside_a_trace_takes_nothing_from_it() {
    let script = "scope { mark capture:a.pftrace { guard:a } } mark note-summary";
    let outcome = quietly(RECORDED, script);
    assert_eq!(results(&outcome), ["a=1", "a=1 mark=2 scope=1"]);
    assert_eq!(timeline(&outcome, "a.pftrace").paths(), ["a"]);
    let whole = ["scope", "scope > !mark", "scope > a", "!mark"];
    assert_eq!(timeline(&outcome, "out.pftrace").paths(), whole);
}

#[test]
fn a_vendors_profiler_sees_no_difference() {
    let script = "mark push:a scope { start { start-capture:a.pftrace } fields:a } pop hand-over \
        measure { function:a { counter:1 } } scope { finish-capture } hand-over track release mark";
    for (tool, source) in [(Tool::Nvtx, "nvtx"), (Tool::Roctx, "roctx")] {
        let calls = |words| {
            let outcome = host::prepare(Mode::Set(words), script)
                .under(tool)
                .succeed();
            let log = outcome.log(source).calls.into_iter();
            let calls: Vec<_> = log.map(|call| (call.name, call.text)).collect();
            (calls, outcome.traces().len())
        };
        let (alone, _) = calls("auto");
        assert!(alone.len() > 15, "{alone:?}");
        assert_eq!(calls("auto,standby"), (alone, 1));
    }
}

#[test]
fn a_second_start_is_refused_and_the_first_goes_on() {
    let script = "capture:a.pftrace { mark capture:b.pftrace { mark } capture:a.pftrace mark }";
    let outcome = quietly(STANDBY, script);
    let results = results(&outcome);
    assert_error(&results[0], "running");
    assert_error(&results[1], "running");
    assert_eq!(results[2], "mark=3");
    assert_eq!(outcome.traces().len(), 1);
    assert_eq!(host::count(&outcome, "mark"), 3);
}

#[test]
fn a_capture_is_whole_however_it_ends() {
    let endings = [
        "thread { finish-capture }",
        "drop-capture raise:KILL",
        "finish-capture _exit",
        "flush abort",
        "exit",
        "panic",
        "pthread-exit",
    ];
    for ending in endings {
        let script = format!("thread {{ start-capture:a.pftrace mark }} mark {ending}");
        let outcome = cannot_tell_under(STANDBY, &script);
        assert_eq!(timeline(&outcome, "a.pftrace").count("mark"), 2, "{ending}");
    }
}

#[test]
fn a_path_that_cannot_be_written_is_an_error_that_names_it() {
    for path in [
        "data.db",
        "data.db/a.pftrace",
        "/proc/a.pftrace",
        "/dev/full",
    ] {
        let script =
            format!("create:data.db capture:{path} {{ mark }} capture:a.pftrace {{ scope }}");
        let outcome = cannot_tell_under(STANDBY, &script);
        let results = results(&outcome);
        assert_error(&results[0], path);
        assert_eq!(results[1], "scope=1");
    }
}

#[test]
fn a_full_disk_during_a_capture_is_an_error_at_its_finish() {
    let script =
        "limit-file-size:20000 capture:a.pftrace { flood:20000 } capture:b.pftrace { mark }";
    let results = results(&cannot_tell_under(STANDBY, script));
    assert_error(&results[0], "a.pftrace");
    assert_eq!(results[1], "mark=1");
}

#[test]
fn a_relative_path_follows_the_hosts_folder() {
    let script = "capture:a.pftrace { mark } chdir:sub capture:a.pftrace { chdir:deeper scope }";
    let outcome = quietly(STANDBY, script);
    assert_eq!(timeline(&outcome, "a.pftrace").paths(), ["!mark"]);
    assert_eq!(timeline(&outcome, "sub/a.pftrace").paths(), ["scope"]);
}

#[test]
fn a_fork_during_a_capture_leaves_it_to_the_parent() {
    let script = "start-capture:a.pftrace mark \
        fork { named:child note-evaluation finish-capture capture:b.pftrace { scope } } \
        fork { named:child drop-capture } fork { named:child } mark finish-capture";
    let outcome = quietly(STANDBY, script);
    let results = results(&outcome);
    assert_eq!(results[0], "evaluates false");
    assert_error(&results[1], "fork");
    assert_eq!(results[2..], ["scope=1", "mark=2"]);
    assert_eq!(timeline(&outcome, "a.pftrace").paths(), ["!mark"; 2]);
    assert_eq!(timeline(&outcome, "b.pftrace").paths(), ["scope"]);
    assert_eq!(outcome.traces().len(), 2);
}

#[test]
fn a_pause_holds_in_a_capture() {
    let script = "pause capture:a.pftrace { mark resume scope pause mark } resume";
    assert_eq!(results(&quietly(STANDBY, script)), ["scope=1"]);
}

#[test]
fn the_signal_starts_and_ends_any_number_of_captures() {
    let round = "raise:USR1 until-recording witness raise:USR1 until-standby mark";
    let run = host::prepare(STANDBY, &format!("mark repeat:3 {{ {round} }}"));
    let outcome = run.env("GPU_ANNOTATE_SIGNAL", "USR1").succeed();
    let counts = |timeline: &gpu_annotate_tests::Timeline| {
        ["witness", "mark"].map(|title| timeline.count(title))
    };
    let counts: Vec<_> = host::timelines(&outcome).iter().map(counts).collect();
    assert_eq!(counts, [[1, 0]; 3]);
}

#[test]
fn the_signal_reaches_a_forked_worker_and_a_quiet_server() {
    let script = "mark fork { raise:USR1 mark until-traces:1 } raise:USR1 until-traces:2";
    let run = host::prepare(STANDBY, script).env("GPU_ANNOTATE_SIGNAL", "USR1");
    assert_eq!(host::timelines(&run.succeed()).len(), 2);
}

#[test]
fn no_signal_is_handled_unless_one_is_chosen() {
    for mode in [STANDBY, host::RING] {
        let outcome = cannot_tell_under(mode, "mark list-signals raise:USR1");
        assert_eq!(outcome.status.code(), Some(128 + libc::SIGUSR1));
    }
}

#[test]
fn an_unarmed_recorder_gives_errors_that_name_the_fix() {
    let script = "measure { mark } capture:a.pftrace snapshot:b.pftrace";
    for mode in [Mode::Off, Mode::Idle, Mode::Set("off")] {
        let outcome = quietly(mode, script);
        let results = results(&outcome);
        assert_eq!(results.len(), 3, "{mode:?}");
        for result in results {
            assert_error(&result, "GPU_ANNOTATE=");
        }
        assert!(outcome.traces().is_empty());
    }
    let late = results(&quietly(Mode::Idle, "mark standby"));
    assert_error(&late[0], "first annotation");
    assert!(results(&quietly(STANDBY, "mark standby standby")).is_empty());
}

#[test]
fn measure_gives_only_its_own_threads_figures() {
    let script = "beside { repeat:99999999999 { scope mark measure { } sleep:1 } } \
        together:8 { repeat:10 { scope measure { repeat:3 { scope } thread { mark } flood:5000 } } }";
    for mode in [STANDBY, RECORDED, host::RING, Mode::Set("summary")] {
        let mut results = results(&host::run(mode, script));
        results.retain(|result| !result.is_empty());
        assert_eq!(results, ["flood=5000 scope=3"; 80], "{mode:?}");
    }
}

#[test]
fn measure_nests_and_straddles_and_survives_a_panic() {
    let script = "push:before measure { pop mark measure { scope start } guard:a } \
        catch { measure { mark unwind } } note-evaluation measure { future }";
    let outcome = quietly(STANDBY, script);
    let expected = [
        "scope=1 start=1",
        "a=1 mark=1 scope=1 start=1",
        "evaluates false",
        // A `per_poll` function has a row of calls and a row of polls.
        "future=1 poll=1 poll=1",
    ];
    assert_eq!(results(&outcome), expected);
    assert!(outcome.traces().is_empty());
}

#[test]
fn measure_and_a_capture_do_not_disturb_each_other() {
    let script =
        "measure { mark start-capture:a.pftrace scope } measure { guard:a finish-capture mark }";
    let expected = ["mark=1 scope=1", "a=1 scope=1", "a=1 mark=1"];
    assert_eq!(results(&quietly(STANDBY, script)), expected);
}
