//! Tests the `tracing` layer, by running a program that uses it under each tool.

#![cfg(target_os = "linux")]

use gpu_annotate_tests::run::everywhere;
use gpu_annotate_tests::{Build, Run, Tool};

fn program(arguments: &str) -> Run {
    Run::program(Build::On.file("layer")).args(arguments.split(' '))
}

fn recorded(arguments: &str, filter: &str) -> Run {
    let run = program(arguments).under(Tool::Recorder);
    run.env("GPU_ANNOTATE_FILTER", filter)
}

#[test]
fn it_enables_only_what_is_shown() {
    for (stack, idle) in [
        ("alone", "off 0\n"),
        ("over-filtered", "warn 0\n"),
        ("under-filtered", "warn 0\n"),
    ] {
        let arguments = format!("levels {stack}");
        let off = Run::program(Build::Off.file("layer")).args(["levels", stack]);
        assert_eq!(off.succeed().stdout, idle);
        let with_filter = program(&arguments).env("GPU_ANNOTATE_FILTER", "trace");
        assert_eq!(with_filter.succeed().stdout, idle);

        let under_nvtx = program(&arguments).under(Tool::Nvtx).succeed();
        assert_eq!(under_nvtx.stdout, "info info 0\n");
        assert_eq!(under_nvtx.timeline(Tool::Nvtx).paths(), ["~info"]);
        let by_target = recorded(&arguments, "wire=debug").succeed();
        assert_eq!(by_target.stdout, "debug info wire 0\n");
        let paths = by_target.timeline(Tool::Recorder).paths();
        assert_eq!(paths, ["~info", "~wire"]);
    }
}

#[test]
fn it_hides_nothing_from_other_layers() {
    for stack in ["over", "under", "boxed", "list", "pair", "reload", "fmt"] {
        let arguments = format!("levels {stack}");
        let active = recorded(&arguments, "").succeed();
        for outcome in [&program(&arguments).succeed(), &active] {
            assert_eq!(outcome.stdout, "trace info debug wire trace 4\n", "{stack}");
        }
        assert_eq!(active.timeline(Tool::Recorder).paths(), ["~info"]);
    }
}

#[test]
fn a_listener_may_be_added_after_the_subscriber_is_built() {
    assert_eq!(program("levels standby").succeed().stdout, "info info 0\n");
    let under_nvtx = program("levels standby").under(Tool::Nvtx).succeed();
    assert_eq!(under_nvtx.timeline(Tool::Nvtx).paths(), ["~info"]);
}

#[test]
fn each_entry_is_a_range_in_whatever_order_spans_are_left() {
    let call = ["a", "a > 2:a", "a > 2:a > !call"];
    let crossed = ["a", "a > 2:a", "a > 2:a > b", "a > 2:a > b > 2:b"];
    let rest_of_b = ["b", "b > 2:b", "b > 2:b > !only b"];
    let twice = ["a", "a > 2:a", "a > 2:a > a", "a > 2:a > a > 2:a"];
    let expected = [&call[..], &call, &crossed, &rest_of_b, &twice].concat();
    everywhere(
        || program("entries"),
        |timeline, _| assert_eq!(timeline.paths(), expected),
    );
}

#[test]
fn events_and_log_records_keep_where_they_come_from() {
    let values = |filter| {
        let outcome = recorded("events", filter).succeed();
        outcome.timeline(Tool::Recorder).values()
    };
    let plain = "plain 1: level=INFO target=layer";
    let full = "full: level=ERROR module=layer target=disk";
    let seek = "seek: level=DEBUG module=layer target=disk";
    let slow = "slow: _level=WARN level=3 module=layer target=wire";
    assert_eq!(values(""), [plain, full, slow]);
    assert_eq!(values("off,disk=debug"), [full, seek]);
    assert_eq!(values("off,layer=info,wire=off"), [plain, full]);
}

#[test]
fn spans_keep_where_they_come_from_and_what_they_record() {
    let outcome = recorded("fields", "").succeed();
    let mut values = outcome.timeline(Tool::Recorder).values();
    values.retain(|line| !line.contains("(recorded)"));
    let expected = [("send", 200), ("entry:send", 0), ("entry:send", 200)].map(|(name, status)| {
        format!("{name}: _level=WARN level=3 module=layer status={status} target=net")
    });
    assert_eq!(values, expected);
}

#[test]
fn a_field_may_name_a_span() {
    let outcome = recorded("names", "render=off").succeed();
    let expected = ["physics", "physics", "7", "empty", "without", "too many"];
    assert_eq!(outcome.timeline(Tool::Recorder).paths(), expected);
    assert_eq!(outcome.stdout, "2\n");
}

#[test]
fn each_function_scope_of_the_crate_profiling_has_its_functions_name() {
    let timeline = recorded("profiled", "").succeed().timeline(Tool::Recorder);
    let deepest = "layer::profiled::outer > layer::profiled::inner > part";
    assert_eq!(timeline.paths().last().unwrap(), deepest);
}

#[cfg(feature = "vendor")]
#[test]
fn perfetto_draws_arrows_from_parents_and_causes() {
    use gpu_annotate_tests::readers::perfetto;

    const ARROWS: &str = "select a.name || ' > ' || b.name from flow
        join slice a on a.id = slice_out join slice b on b.id = slice_in order by 1";

    let outcome = recorded("links", "").succeed();
    let trace = std::fs::read(&outcome.traces()[0]).unwrap();
    let expected = [
        "batch > batch (follows)",
        "child > grandchild",
        "grandchild > batch (follows)",
        "request > child",
    ];
    assert_eq!(perfetto::query(&trace, [ARROWS]), [expected]);
}
