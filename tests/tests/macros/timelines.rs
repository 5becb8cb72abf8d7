//! The macros, as every back end sees them.

use gpu_annotate_tests::run::everywhere;
use gpu_annotate_tests::{Build, Run, Timeline, Tool};

/// Checks a scenario under each tool, alone and together. The lines that start with `+` are expected
/// from the recorder only, and those that start with `-` from the vendors only.
fn check_each_tool(scenario: &str, lines: fn(&Timeline) -> Vec<String>, expected: &[&str]) {
    let together = Run::scenario(scenario).under_all().succeed();
    for tool in Tool::ALL {
        let (own, other) = if tool == Tool::Recorder {
            ('+', '-')
        } else {
            ('-', '+')
        };
        let expected = expected.iter().filter(|line| !line.starts_with(other));
        let expected = Vec::from_iter(expected.map(|line| line.trim_start_matches(own)));
        for outcome in [&Run::scenario(scenario).under(tool).succeed(), &together] {
            assert_eq!(outcome.complaints(), [""; 0]);
            assert_eq!(lines(&outcome.timeline(tool)), expected, "{tool:?}");
        }
    }
}

#[test]
fn names() {
    let expected = [
        "macros::prefill",
        "macros::prefill",
        "macros::match",
        "macros::match > match::inner",
        "macros::match",
        "macros::match > match::inner",
        "Q::load",
        "K::load",
        "Engine::run",
        "K::run",
        "Engine::by_default",
        "llm:Llm::a",
        "other:own 1",
        "!constant {}",
        "!concat",
        "!{braces} 100%s é",
        "!3 2  c",
    ];
    everywhere(
        || Run::scenario("names"),
        |timeline, _| assert_eq!(timeline.paths(), expected),
    );
}

#[test]
fn ranges_close_on_every_exit() {
    let expected = [
        "early",
        "question",
        "die",
        "die > block",
        "~started",
        "break",
        "break > early",
        "!after",
    ];
    everywhere(
        || Run::scenario("exits"),
        |timeline, _| assert_eq!(timeline.paths(), expected),
    );
}

#[test]
fn threads_have_their_names() {
    everywhere(
        || Run::scenario("threads"),
        |timeline, _| {
            assert_eq!(
                timeline.paths(),
                ["~macros::threads", "~hop", "long", "!short", "!renamed"]
            );
            let names = ["long", "short", "renamed"]
                .map(|title| timeline.thread_names[&timeline.get(title).thread].as_str());
            assert_eq!(names, ["a worker with a long name", "short", "rank 3"]);
        },
    );
}

#[test]
fn an_async_range_runs_from_first_poll_to_its_own_end() {
    let expected = [
        "~wait 100",
        "~wait 20",
        "sample",
        r#"!between ["wait 100"]"#,
        "~forever",
        r#"!suspended ["forever"]"#,
        "!cancelled []",
    ];
    everywhere(
        || Run::scenario("overlap"),
        |timeline, _| assert_eq!(timeline.paths_with_overlaps(), expected),
    );
}

#[test]
fn per_poll_shows_each_poll_and_in_the_recorder_the_whole_call() {
    let expected = [
        "+~polled 1",
        "polled 1",
        "!outside",
        "polled 1",
        "polled 1 > !resumed",
        "!outside",
        "polled 1",
    ];
    check_each_tool("polls", Timeline::paths, &expected);
}

#[test]
fn boxed_futures_are_covered_and_not_their_making() {
    let expected = [
        "~above:Above(1) 2 four 1",
        "~above:Above::second",
        r#"!in above ["above:Above::second"]"#,
        "+~below:Below::second",
        "below:Below::second",
        "below:Below::second",
        "-below:Below::second > !in below []",
        r#"+below:Below::second > !in below ["below:Below::second"]"#,
        "~default",
        r#"!in default ["default"]"#,
        "!not yet []",
        "~by hand path",
        "+~bare 2",
        "bare 2",
        "bare 2",
    ];
    check_each_tool("boxed", Timeline::paths_with_overlaps, &expected);
    let timeline = Run::scenario("boxed")
        .under(Tool::Recorder)
        .succeed()
        .timeline(Tool::Recorder);
    for title in ["above:Above(1) 2 four 1", "by hand path"] {
        assert!(timeline.get(title).duration() > 29_900_000);
    }
}

#[test]
fn off_runs_everything_and_tells_no_tool() {
    for scenario in "names options exits threads overlap polls boxed plain domains paused fields counters streams allocations objects layer".split(' ') {
        let outcome = Run::built(Build::Off, scenario).under_all().succeed();
        assert_eq!((std::fs::read_dir(outcome.folder()).unwrap().count(), outcome.stderr.as_str()), (0, ""), "{scenario}");
    }
}

#[test]
fn link_time_optimisation_changes_nothing() {
    let paths = |build, tool| {
        Run::built(build, "names")
            .under(tool)
            .succeed()
            .timeline(tool)
            .paths()
    };
    for tool in Tool::ALL {
        assert_eq!(paths(Build::AbortLto, tool), paths(Build::On, tool));
    }
}
