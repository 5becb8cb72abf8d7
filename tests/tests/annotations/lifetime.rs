//! Annotations at the edges of a thread's, a process's and a plugin's life.

use gpu_annotate_tests::log::Call;
use gpu_annotate_tests::run::everywhere;
use gpu_annotate_tests::trace::Trace;
use gpu_annotate_tests::{Build, Outcome, Run, Timeline, Tool, sorted};
use std::collections::BTreeSet;
use std::path::PathBuf;

#[test]
fn destructors_exit_handlers_and_panic_hooks_are_recorded() {
    let places = [
        "main",
        "thread",
        "early local",
        "later local",
        "key",
        "key",
        "hook",
        "second handler",
        "first handler",
        "destructor",
    ];
    let expected = sorted(
        places
            .into_iter()
            .flat_map(|place| ["late".into(), format!("late > {place}")]),
    );
    everywhere(
        || Run::scenario("late"),
        |timeline, _| assert_eq!(sorted(timeline.paths()), expected),
    );
    let summarized = Run::scenario("late").env("GPU_ANNOTATE", "summary");
    assert!(summarized.succeed().stderr.contains("first handler"));
}

fn recorded_timelines(outcome: &Outcome) -> Vec<Timeline> {
    let traces = outcome.traces();
    let read = |file: &PathBuf| Trace::read(file).timeline;
    traces.iter().map(read).collect()
}

/// Returns the tool's timeline for each process.
fn timelines_of_processes(outcome: &Outcome, tool: Tool) -> Vec<Timeline> {
    let log = match tool {
        Tool::Recorder => return recorded_timelines(outcome),
        Tool::Nvtx => outcome.log("nvtx"),
        Tool::Roctx => outcome.log("roctx"),
    };
    let parent = log.calls[0].pid;
    let pids: BTreeSet<_> = log.calls.iter().map(|call| call.pid).collect();
    let mut timelines = Vec::new();
    for pid in pids {
        let mut own = log.of_process(pid);
        // An NVTX tool is sent the pop of an inherited push, as it would be from C.
        if tool == Tool::Nvtx && pid != parent {
            let is_push_or_pop = |call: &Call| matches!(&*call.name, "push" | "pop");
            let first = own.calls.iter().position(is_push_or_pop).unwrap();
            assert_eq!(own.calls.remove(first).name, "pop");
        }
        timelines.push(own.timeline());
    }
    timelines
}

#[test]
fn forked_children_register_again_and_have_files_of_their_own() {
    let forks = || Run::scenario("forks 30");
    forks().succeed();
    let together = forks().under_all().succeed();
    for tool in Tool::ALL {
        for outcome in [&forks().under(tool).succeed(), &together] {
            let (parents, children): (Vec<_>, Vec<_>) = timelines_of_processes(outcome, tool)
                .into_iter()
                .partition(|timeline| timeline.count("inherited") > 0);
            assert!(parents.len() == 1 && parents[0].is_balanced(), "{tool:?}");
            let titles = ["inherited", "across the fork", "d:shared", "child"];
            assert_eq!(titles.map(|title| parents[0].count(title)), [30, 30, 30, 0]);
            let paths: Vec<_> = children.iter().map(Timeline::paths).collect();
            assert_eq!(paths, [["d:shared", "!child"]; 30], "{tool:?}");
        }
    }
}

#[test]
fn a_plugin_with_its_own_copy_is_unloaded_and_loaded_again() {
    let run = || Run::scenario("plugin").args([Build::On.file("plugin")]);
    let plugin = [
        "shared:plugin",
        "shared:plugin > !round 0",
        "shared:plugin",
        "shared:plugin > !round 1",
    ];
    assert_eq!(run().succeed().stdout, "loaded false\nloaded false\n");
    for tool in [Tool::Nvtx, Tool::Roctx] {
        let outcome = run().under(tool).succeed();
        assert_eq!(outcome.stdout, "loaded false\nloaded false\n");
        assert_eq!(
            outcome.timeline(tool).paths(),
            [&["!shared:host"][..], &plugin, &["!shared:host"]].concat()
        );
    }
    // The recorder has threads, so its copy stays loaded.
    let outcome = run().under(Tool::Recorder).succeed();
    assert_eq!(outcome.stdout, "loaded true\nloaded true\n");
    let paths = sorted(recorded_timelines(&outcome).iter().map(Timeline::paths));
    assert_eq!(paths, [&["!shared:host"; 2][..], &plugin]);
}
