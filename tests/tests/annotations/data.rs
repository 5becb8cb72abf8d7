//! Options, fields, counters, streams, allocations, the layer and the user's sink.

use gpu_annotate_tests::run::everywhere;
use gpu_annotate_tests::timeline::LATE_FIELDS_MARK;
use gpu_annotate_tests::{Run, Tool};

fn values(scenario: &str) -> Vec<String> {
    Run::scenario(scenario)
        .under(Tool::Recorder)
        .succeed()
        .timeline(Tool::Recorder)
        .values()
}

#[test]
fn options_are_the_recorders_arguments() {
    assert_eq!(
        values("options"),
        [
            "engine:outer: category=io color=#008000 payload=-5",
            "engine:hex: category=net color=#76b900 payload=9223372036854775807",
            "engine:integer: category=io color=#112233 payload=1.5",
            "palette -1: category=7 payload=true",
            "palette 13: category=7 color=#ff0000 payload=true",
            "static: category=io color=#0000ff",
            "direct: category=9 color=#ff8c00",
        ]
    );
}

#[test]
fn fields_are_too() {
    assert_eq!(
        values("fields"),
        [
            "attribute: batch=4 dtype=f16 n=4 owned=é \"quoted\" payload=9 shape=[1, 2]",
            "d:numbers: float=0.5 no=false signed=-1 yes=true",
            "clash: _payload=1 payload=mine",
            "plain: a=1 b=two c=3",
        ]
    );
    everywhere(
        || Run::scenario("fields"),
        |timeline, _| {
            assert_eq!(
                timeline.paths(),
                ["attribute", "!d:numbers", "~clash", "!plain"]
            )
        },
    );
}

#[test]
fn counters() {
    let samples = Run::scenario("counters")
        .under_all()
        .succeed()
        .trace()
        .samples;
    assert_eq!(
        samples,
        [
            "server: queue depth=3",
            "server: queue depth=-1",
            "server: queue depth=5",
            "loss=0.25",
            "server: gpu 1=4096"
        ]
    );
}

#[test]
fn streams_have_tracks_and_their_names_go_to_their_vendor() {
    Run::scenario("streams").succeed();
    let outcome = Run::scenario("streams").under_all().succeed();
    for outcome in [
        &outcome,
        &Run::scenario("streams").under(Tool::Recorder).succeed(),
    ] {
        let spans = outcome.timeline(Tool::Recorder).spans;
        let places: Vec<_> = spans
            .iter()
            .map(|span| {
                format!(
                    "{} on {}: {}",
                    span.title,
                    span.track.as_deref().unwrap_or("thread"),
                    span.values()
                )
            })
            .collect();
        let expected = [
            "explicit on copies: stream=3",
            "current on copies: stream=3",
            "overlapping on copies: stream=3",
            "inner on null stream: stream=0",
            "none on thread: ",
            "reused on stream 5: stream=5",
        ];
        assert_eq!(places, expected);
    }
    assert_eq!(
        outcome.log("roctx").lines(&["stream", "device"]),
        ["stream amd", "device amd"]
    );
}

#[test]
fn allocations_are_ranges_a_counter_and_a_report() {
    assert_eq!(Run::scenario("allocations").succeed().stdout, "");
    let expected = [
        "~memory:block (1.00 KiB)",
        "~memory:A (f16[16, 8] column-major, stride [32], batch 2, 1.00 KiB)",
        "~memory:leak\x1b[2J (10 B)",
    ];
    everywhere(
        || Run::scenario("allocations"),
        |timeline, outcome| {
            assert_eq!(timeline.paths(), expected);
            assert!(outcome.stdout.contains("\"A\" is already tracked"));
        },
    );
    let outcome = Run::scenario("allocations")
        .under(Tool::Recorder)
        .env("GPU_ANNOTATE", "trace,summary")
        .succeed();
    assert_eq!(
        outcome.trace().samples,
        [1024, 2048, 1024, 0, 10].map(|bytes| format!("memory: live bytes on cuda:0={bytes}"))
    );
    assert_eq!(
        outcome.complaints()[1..],
        [
            "  Samples      Min     Mean       Max     Last  Counter",
            "        5      0 B    821 B  2.00 KiB     10 B  memory: live bytes on cuda:0",
            "Memory on cuda:0: peak 2.00 KiB, never released 10 B (only `Tracked` allocations)",
            "  leak\\u{1b}[2J (10 B on cuda:0)"
        ]
    );
}

#[test]
fn spans_show_their_whole_life_beside_other_layers() {
    let expected = [
        "~request",
        r#"!request (recorded) ["request"]"#,
        "~step",
        "polls:step",
        r#"polls:step > !loaded 4 layers ["request", "step"]"#,
    ];
    everywhere(
        || Run::scenario("layer"),
        |timeline, outcome| {
            let mut paths = timeline.paths_with_overlaps();
            // Only NVTX has this mark, and the tests in `vendors` check it.
            paths.retain(|path| !path.contains(LATE_FIELDS_MARK));
            assert_eq!(
                (paths, outcome.stdout.as_str()),
                (expected.map(String::from).to_vec(), "2\n")
            );
        },
    );
    assert_eq!(
        values("layer"),
        [
            "request: id=7 late=5 level=INFO path=/a target=scenarios::layer",
            "request (recorded): late=5",
            "step: level=INFO target=scenarios::layer",
            "polls:step: level=INFO target=scenarios::layer",
            "loaded 4 layers: level=WARN ratio=0.5 target=scenarios::layer"
        ]
    );
}

#[test]
fn a_sink_receives_everything() {
    let expected = r#"stream Create 3 0x10 None
stream Name 3 0x10 Some("copies")
stream Enter 3 0x10 Some("copies")
push outer
mark d:step 1 Some(4278190335) Some(Str("io")) Some(U64(2)) [("dtype", Str("f16"))] Some(3) Some(true)
pop
stream Exit 3 0x10 Some("copies")
stream Destroy 3 0x10 Some("copies")
counter depth 3 items
start block (64 B)
allocation Create block (64 B on host) of 1
counter live bytes on host 64 bytes
allocation Destroy block (64 B on host) of 0
counter live bytes on host 0 bytes
end
flush
"#;
    assert_eq!(Run::scenario("sink").succeed().stdout, expected);
    assert_eq!(Run::scenario("sink").under_all().succeed().stdout, expected);
    assert_eq!(
        Run::scenario("sink")
            .env("GPU_ANNOTATE", "off")
            .succeed()
            .stdout,
        ""
    );
}

#[test]
fn a_late_sink_is_refused() {
    let said = Run::scenario("late_sink").succeed().stdout;
    assert!(
        said.contains("before the first annotation") && said.lines().count() == 1,
        "{said}"
    );
}

#[test]
fn a_sink_that_annotates_and_panics_harms_nothing() {
    let outcome = Run::scenario("rude_sink").under_all().succeed();
    outcome.complains(&["the sink panicked"]);
    for tool in Tool::ALL {
        assert_eq!(
            outcome.timeline(tool).paths_with_overlaps(),
            ["~handed", "outer", "outer > inner", "outer > !mark []"]
        );
    }
}
