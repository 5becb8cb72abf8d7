//! The unsafe paths under valgrind.

use gpu_annotate_tests::{Build, Run, Tool};

fn checked(scenario: &str) -> Run {
    Run::program("valgrind")
        .args("--quiet --error-exitcode=9 --leak-check=no --fair-sched=yes".split(' '))
        .args([Build::On.file("scenarios")])
        .args(scenario.split(' '))
}

#[test]
fn no_back_end_touches_memory_that_it_should_not() {
    let plugin = format!("plugin {}", Build::On.file("plugin").display());
    let scenarios = [
        "random 1",
        "domains",
        "streams",
        "late",
        "forks 2",
        "rude_sink",
        "flood 30000",
        &plugin,
    ];
    for scenario in scenarios {
        checked(scenario)
            .under_all()
            .env("STAND_IN_MODE", "count")
            .succeed();
    }
    // A back end that is alone takes the direct path.
    for tool in Tool::ALL {
        assert_eq!(
            checked("options")
                .under(tool)
                .succeed()
                .timeline(tool)
                .spans
                .len(),
            7
        );
    }
    assert_eq!(
        checked("flood 30000")
            .under(Tool::Recorder)
            .succeed()
            .timeline(Tool::Recorder)
            .count("flood"),
        30_000
    );
}

#[test]
fn nor_do_the_extensions() {
    for scenario in ["fields", "counters", "allocations", "objects"] {
        let outcome = checked(scenario)
            .env("NVTX_INJECTION64_PATH", &*crate::headers::TOOL)
            .succeed();
        assert!(outcome.stderr.lines().count() > 3, "{}", outcome.stderr);
    }
}

#[test]
fn nor_do_the_calls_to_the_device() {
    let run = checked("device");
    let libraries = ["libcuda.so.1", "libamdhip64.so.6", "libhsa-runtime64.so.1"]
        .map(|name| run.install("device", name));
    let libraries = libraries.map(|path| path.display().to_string()).join(" ");
    let outcome = run.args([&libraries, "start"]).under(Tool::Nvtx).succeed();
    assert!(outcome.timeline(Tool::Nvtx).count("device sync") >= 2);
}
