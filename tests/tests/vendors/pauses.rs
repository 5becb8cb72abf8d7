//! What rocprofv3 receives around a pause. The stand-in aborts wherever the real tool does.

use crate::{installed, steps};
use gpu_annotate_tests::cargo::example;
use gpu_annotate_tests::{Outcome, Run, Tool};

/// Puts a run under the stand-in for the rocprofv3 of ROCm 6 or 7.
pub fn under_rocprofv3(run: Run, release: u32) -> Run {
    let library = format!("librocprofiler-sdk-roctx.so.{}", release - 6);
    installed(run, "roctx_new", &[&library]).env("ROCPROF_MARKER_API_TRACE", "1")
}

fn heard(outcome: &Outcome) -> String {
    assert_eq!((&outcome.stdout[..], &outcome.stderr[..]), ("", ""));
    let names = [
        "roctxProfilerPause",
        "roctxProfilerResume",
        "push",
        "pop",
        "start",
        "end",
        "mark",
    ];
    let lines = outcome.log("roctx").lines(&names).join(", ");
    lines.replace("roctxProfiler", "")
}

#[test]
fn the_tool_hears_only_changes_of_state() {
    for (words, selected_regions, expected) in [
        (
            "pause pause resume resume pause",
            "0",
            "Pause, Resume, Pause",
        ),
        ("resume", "0", ""),
        ("pause", "1", ""),
        (
            "pause mark:a resume resume mark:b pause pause",
            "1",
            "Resume, mark b, Pause",
        ),
        (
            "pause thread{ pause } fork{ pause resume }",
            "0",
            "Pause, Resume",
        ),
    ] {
        let run =
            under_rocprofv3(steps(words), 7).env("ROCPROF_SELECTED_REGIONS", selected_regions);
        assert_eq!(heard(&run.succeed()), expected, "{words}");
    }
}

#[test]
fn it_hears_both_ends_of_a_range_or_neither() {
    for (words, expected) in [
        ("pause scope{ resume }", "Pause, Resume"),
        ("pause start start:b resume end end", "Pause, Resume"),
        (
            "push:a pause push:b resume push:c pop pop mark:m pop",
            "push a, Pause, Resume, push c, pop, mark m, pop",
        ),
        ("scope{ pause scope{ } }", "push scope, Pause, pop"),
        ("start pause thread{ end }", "start start, Pause, end"),
    ] {
        assert_eq!(
            heard(&under_rocprofv3(steps(words), 7).succeed()),
            expected,
            "{words}"
        );
    }
}

#[test]
fn in_rocm_6_the_tool_is_woken_for_an_end_that_it_would_miss() {
    let outcome = under_rocprofv3(steps("start scope{ pause scope{ } } end"), 6).succeed();
    assert_eq!(
        heard(&outcome),
        "start start, push scope, Pause, Resume, pop, Pause, Resume, end, Pause"
    );
}

#[test]
fn depth_is_no_obstacle() {
    let deep = format!(
        "pause scope{{ resume {} {} }}",
        "push:a ".repeat(500),
        "pop ".repeat(500)
    );
    let timeline = under_rocprofv3(steps(&deep), 7)
        .succeed()
        .timeline(Tool::Roctx);
    assert!(timeline.is_balanced() && timeline.count("a") == 500);

    let alternating = "pause push:hidden resume push:shown ".repeat(100) + &"pop ".repeat(200);
    let outcome = under_rocprofv3(steps(&(alternating + "scope{ }")), 7).succeed();
    let timeline = outcome.timeline(Tool::Roctx);
    assert!(timeline.is_balanced() && timeline.count("hidden") == 0);
    assert!(timeline.count("shown") >= 8 && timeline.get("scope").parent.is_none());
}

#[test]
fn nor_are_threads_that_pause_while_others_annotate() {
    for release in [6, 7] {
        let run = steps("beside-pauses{ scope{ start:a push:b pop end } }");
        let timeline = under_rocprofv3(run, release)
            .succeed()
            .timeline(Tool::Roctx);
        assert!(timeline.is_balanced());
    }
}

#[test]
fn the_log_handler_example_runs_under_the_manuals_command() {
    for release in [6, 7] {
        let run = under_rocprofv3(Run::program(example("log_handler")), release);
        let outcome = run.env("ROCPROF_SELECTED_REGIONS", "1").succeed();
        assert_eq!(outcome.timeline(Tool::Roctx).count("solver:MatMult"), 200);
    }
}
