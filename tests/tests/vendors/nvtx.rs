//! NVTX's load sequence, forks, and Compute Sanitizer.

use crate::{installed, steps};
use gpu_annotate_tests::{Build, Run, Tool};

pub const DATA: &str = "counter counter-in-domain fields fields-in-domain stream allocation:a";

/// Returns a run as a non-root user, with a driver that offers a tool, and optionally that tool's
/// marker file.
fn with_driver(has_marker: bool) -> Run {
    let run = steps("counter active loaded:libcuda");
    let folder = run.path("runtime");
    if has_marker {
        std::fs::create_dir_all(folder.join("nvidia/nvtx")).unwrap();
        std::fs::write(folder.join("nvidia/nvtx/nvtx-cuda.yaml"), "").unwrap();
    }
    installed(run, "nvtx_tool", &["libcuda.so.1"])
        .env("LD_PRELOAD", Build::On.file("ordinary_user"))
        .env("XDG_RUNTIME_DIR", folder)
}

#[test]
fn a_tool_that_left_its_marker_is_attached_through_the_driver() {
    let outcome = with_driver(true).succeed();
    assert_eq!(outcome.log("nvtx").lines(&["sample"]), ["sample c=1"]);
    assert_eq!(
        outcome.stdout + &outcome.stderr,
        "active true\nloaded true\n"
    );
}

#[test]
fn the_driver_comes_last_and_is_loaded_only_for_a_marker() {
    let variable = "NVTX_INJECTION64_PATH";
    for (run, is_active) in [
        (with_driver(false), false),
        (
            with_driver(true).env("XDG_RUNTIME_DIR", "x".repeat(5000)),
            false,
        ),
        (with_driver(true).env(variable, "./."), false),
        (with_driver(true).env("GPU_ANNOTATE", "off"), false),
        (with_driver(true).under(Tool::Nvtx), true),
    ] {
        let outcome = run.succeed();
        assert_eq!(
            outcome.stdout,
            format!("active {is_active}\nloaded false\n")
        );
        assert_eq!(outcome.stderr, "");
    }
    let missing_tool = with_driver(true).env(variable, "/no/such.so").succeed();
    assert_eq!(missing_tool.stdout, "active false\nloaded false\n");
}

#[test]
fn a_driver_that_offers_no_tool_leaves_the_program_idle_and_silent() {
    let too_old = installed(with_driver(true), "device", &["libcuda.so.1"]);
    for run in [too_old, with_driver(true).env("STAND_IN_ERROR", "1")] {
        let outcome = run.succeed();
        assert_eq!(
            outcome.stdout + &outcome.stderr,
            "active false\nloaded true\n"
        );
    }
}

#[test]
fn a_child_that_the_tool_does_not_trace_registers_nothing() {
    for words in [
        format!("{DATA} fork{{ {DATA} fork{{ {DATA} }} }}"),
        format!("mark:a fork{{ {DATA} }} {DATA}"),
    ] {
        let run = steps(&words)
            .under(Tool::Nvtx)
            .env("STAND_IN_MODE", "no-children");
        let log = run.succeed().log("nvtx");
        let parent = log.of_process(log.calls[0].pid);
        let kinds = ["sample", "fields"];
        assert!(log.lines(&kinds).len() > 5 && log.lines(&kinds) == parent.lines(&kinds));
    }
}

#[test]
fn a_traced_child_registers_everything_again() {
    let run = steps(&format!("{DATA} fork{{ {DATA} }}")).under(Tool::Nvtx);
    let log = run.succeed().log("nvtx");
    let [parent, child] = [log.calls.first(), log.calls.last()].map(|call| {
        log.of_process(call.unwrap().pid)
            .lines(&["sample", "fields"])
    });
    assert_eq!(
        parent[..3],
        [
            "sample c=1",
            "sample c=0.5",
            "fields n=1 is_new=true text=a"
        ]
    );
    assert_eq!(parent, child);
    assert_ne!(log.calls[0].pid, log.calls.last().unwrap().pid);
}

#[test]
fn a_child_that_is_forked_during_a_handshake_runs_on() {
    for handshake in ["core", "payloads", "counters", "memory"] {
        let run = steps(&format!("fork-in-handshake{{ {DATA} }}")).under(Tool::Nvtx);
        let log = run.env("STAND_IN_STALL", handshake).succeed().log("nvtx");
        let parent = log.of_process(log.calls.last().unwrap().pid);
        assert_eq!(parent.lines(&["sample"])[0], "sample c=1", "{handshake}");
    }
}

#[test]
fn one_label_may_change_its_fields_and_outlive_its_domain() {
    let log = steps("shapes").under(Tool::Nvtx).succeed().log("nvtx");
    let round =
        ["a=1", "a=x", "b=1", "a=1 b=x c=y", "a=1"].map(|fields| format!("fields {fields}"));
    assert_eq!(log.lines(&["fields"]), [round.clone(), round].concat());
    // There are five each time the domain is created, since a second string has its own schema.
    assert_eq!(log.lines(&["schema"]).len(), 10);
}

/// The stand-in drops domain calls with a null domain, as CUPTI does.
#[test]
fn the_default_domain_reaches_a_tool_whichever_form_of_the_calls_it_hears() {
    for (mode, named) in [("", "d"), ("domains-only", "d"), ("plain", "")] {
        let run = steps("every-event").under(Tool::Nvtx);
        let mut log = run.env("STAND_IN_MODE", mode).succeed().log("nvtx");
        let events = ["push", "mark", "start", "end", "pop"];
        let mut expected = Vec::new();
        for domain in ["", named] {
            let names = ["category"].iter().chain(&events).chain(&events);
            expected.extend(names.map(|name| (*name, domain)));
        }
        log.calls
            .retain(|call| call.name == "category" || events.contains(&&*call.name));
        let heard = log.calls.iter().map(|call| (&*call.name, &*call.domain));
        assert_eq!(heard.collect::<Vec<_>>(), expected, "mode {mode:?}");
    }
}

/// The stand-in has no call that ends a range with a payload, so every range needs the mark.
#[test]
fn late_fields_go_out_on_a_mark_that_names_its_range_just_before_the_end() {
    let log = steps("late-fields").under(Tool::Nvtx).succeed().log("nvtx");
    let mut calls = log.calls;
    calls.retain(|call| ["mark", "fields", "pop", "end"].contains(&&*call.name));
    let mut statuses = Vec::new();
    for window in calls.windows(3).filter(|window| window[0].name == "mark") {
        let [mark, fields, close] = window else {
            unreachable!()
        };
        assert_eq!(mark.text, "gpu-annotate: late fields");
        assert_eq!((mark.tid, &mark.domain), (close.tid, &close.domain));
        let named_range = fields.text.split_once("gpu-annotate: range=");
        let expected_close = match named_range {
            Some((_, id)) => ("end", id.parse().unwrap()),
            None => ("pop", 0),
        };
        assert_eq!((&*close.name, close.id), expected_close);
        statuses.push(&fields.text[.."status=200".len()]);
    }
    statuses.sort_unstable();
    assert_eq!(
        statuses,
        [&["status=200"; 14][..], &["status=500"; 7]].concat()
    );
}

#[test]
fn a_flow_arrives_as_a_field() {
    let log = steps("flow").under(Tool::Nvtx).succeed().log("nvtx");
    assert_eq!(log.lines(&["fields"]), ["fields flow=7"]);
}

#[test]
fn the_sanitizer_gets_only_names_of_cuda_allocations() {
    let long = "n".repeat(80);
    let run = steps(&format!(
        "allocation:early load:libcuda.so.1 allocation:unstarted start-device {DATA} track:weights \
         track:{long} track:é\x07 track: track-part:part track-host:host thread{{ allocation:nowhere }}"
    ));
    let run = installed(run, "device", &["libcuda.so.1"]).under(Tool::Nvtx);
    let outcome = run.env("STAND_IN_MODE", "sanitizer").succeed();
    let names: Vec<_> = outcome
        .log("nvtx")
        .calls
        .into_iter()
        .map(|call| call.text)
        .collect();
    assert_eq!(names, ["weights", &format!("{}...", &long[..46]), "??"]);
    assert_eq!(outcome.stderr, "");
}
