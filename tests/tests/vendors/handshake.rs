//! The NVTX handshake, with tools that misbehave.

use gpu_annotate_tests::{Build, Outcome, Run, Tool};

fn under(mode: &str, scenario: &str) -> Outcome {
    let outcome = Run::scenario(scenario)
        .under(Tool::Nvtx)
        .env("STAND_IN_MODE", mode)
        .succeed();
    assert_eq!(outcome.stderr, "");
    outcome
}

#[test]
fn static_names_and_domains_are_registered_once_and_formatted_names_never() {
    let log = under("", "race").log("nvtx");
    assert_eq!(
        log.lines(&["create", "register"]),
        ["create race", "register outer"]
    );
}

#[test]
fn a_tool_that_refuses_or_fills_nothing_leaves_the_program_idle() {
    for (mode, why) in [
        ("refuse", "refused to attach"),
        ("empty", "hooked no calls"),
    ] {
        assert_eq!(under(mode, "levels").stdout, "0\n");
        assert!(under(mode, "status").stdout.contains(why));
    }
}

#[test]
fn a_tool_with_some_calls_gets_those() {
    assert_eq!(
        under("push-only", "polls")
            .log("nvtx")
            .lines(&["push", "pop", "mark"]),
        ["push polled 1"; 3]
    );
    assert_eq!(
        under("plain", "capture").timeline(Tool::Nvtx).paths(),
        ["!before", "steady", "steady > !inside", "evict", "admit 1"]
    );
    for scenario in [
        "fields",
        "counters",
        "streams",
        "allocations",
        "objects",
        "domains",
    ] {
        under("push-only", scenario);
    }
}

#[test]
fn a_tool_that_gives_null_handles_gets_plain_text() {
    assert_eq!(
        under("errors", "capture").timeline(Tool::Nvtx).paths(),
        ["!before", "steady", "steady > !inside", "evict", "admit 1"]
    );
}

#[test]
fn a_path_that_is_no_tool_gets_one_line() {
    let other_library = Build::On.file("roctx_old");
    for (path, why) in [
        ("/no/such.so", "cannot be loaded"),
        ("/etc/passwd", "cannot be loaded"),
        (other_library.to_str().unwrap(), "not an NVTX tool"),
    ] {
        Run::scenario("race")
            .env("NVTX_INJECTION64_PATH", path)
            .succeed()
            .complains(&["NVTX_INJECTION64_PATH", path, why]);
    }
}
