//! Timelines in real Nsight Systems.

use gpu_annotate_tests::cargo::example;
use gpu_annotate_tests::readers::nsys::{Report, under_nsys, under_nsys_capturing};
use gpu_annotate_tests::{Build, Timeline, Tool, sorted};

fn timeline(scenario: &str) -> Timeline {
    Report::of_scenario("", scenario).timeline()
}

#[test]
fn nesting_colours_payloads_categories_and_domains() {
    let report = Report::of_scenario("", "options");
    let timeline = report.timeline();
    assert_eq!(
        timeline.paths(),
        [
            "engine:outer",
            "engine:outer > engine:hex",
            "engine:outer > engine:hex > !engine:integer",
            "!palette -1",
            "!palette 13",
            "~static",
            "direct"
        ]
    );
    assert_eq!(
        timeline.values(),
        [
            "engine:outer: category=io color=ff008000 payload=-5",
            "engine:hex: category=net color=ff76b900 payload=9223372036854775807",
            "engine:integer: category=io color=80112233 payload=1.5",
            "palette -1: category=7 payload=1",
            "palette 13: category=7 color=ffff0000 payload=1",
            "static: category=io color=ff0000ff",
            "direct: category=9 color=ffff8c00"
        ]
    );
    assert_eq!(
        report.column("select text from NVTX_EVENTS where eventType = 75"),
        ["engine"]
    );
    assert_eq!(report.warnings(), [""; 0]);
}

#[test]
fn threads_have_their_names_and_ranges_cross_them() {
    let timeline = timeline("threads");
    let name = |thread| timeline.thread_names[&thread].as_str();
    assert_eq!(
        ["hop", "long", "short", "renamed"].map(|title| name(timeline.get(title).thread)),
        ["main", "a worker with a long name", "short", "rank 3"]
    );
    assert_eq!(
        timeline.get("hop").end_thread,
        Some(timeline.get("long").thread)
    );
    assert_eq!(timeline.paths()[0], "~macros::threads");
}

#[test]
fn async_ranges_last_as_long_as_their_futures() {
    let timeline = timeline("overlap");
    let (short, long) = (timeline.get("wait 20"), timeline.get("wait 100"));
    assert!(
        short.duration() >= 19_000_000 && long.duration() >= 99_000_000,
        "{short:?} {long:?}"
    );
    assert!(
        long.begin < short.begin && short.end < long.end && long.end_thread != Some(long.thread)
    );
    assert!(timeline.get("sample").parent.is_none() && timeline.is_balanced());
}

#[test]
fn a_static_name_starts_a_capture() {
    let capture = |name| {
        let run = under_nsys_capturing(name, "stop", &Build::On.file("scenarios"));
        Report::of(run.args(["capture"]))
    };
    assert_eq!(
        capture("steady").timeline().paths(),
        ["steady", "steady > !inside"]
    );
    assert_eq!(
        capture("evict@kvcache").timeline().paths(),
        ["kvcache:evict"]
    );
}

#[test]
fn an_excluded_domain_is_not_even_formatted() {
    let [whole, part] = ["", "--nvtx-domain-exclude=kvcache"]
        .map(|options| Report::of_scenario(options, "capture"));
    assert_eq!(
        whole.timeline().paths()[3..],
        ["kvcache:evict", "kvcache:admit 1"]
    );
    assert_eq!(
        part.timeline().paths(),
        ["!before", "steady", "steady > !inside"]
    );
    assert_eq!(
        [whole, part].map(|report| report.0.stdout.contains("evaluated")),
        [true, false]
    );
}

#[test]
fn any_text_arrives_and_nesting_stays_right() {
    let run = under_nsys("", &Build::On.file("scenarios")).args(["any_text", "texts"]);
    let texts = [
        "語".repeat(350_000),
        "nul\0inside".into(),
        "%s%n \"é\"\n\x1b[2J🦀".into(),
        String::new(),
    ];
    std::fs::write(run.path("texts"), texts.join("\x1e")).unwrap();
    let timeline = Report::of(run).timeline();
    let [name, field] = [21_665, 2221].map(|count| "語".repeat(count) + "…");
    let marks: Vec<_> = timeline
        .spans
        .iter()
        .filter(|span| span.title == "inner")
        .collect();
    assert_eq!(marks.len(), 4);
    for (mark, (name, field)) in marks.into_iter().zip([
        (&name[..], &field[..]),
        ("nul␀inside", "nul␀inside"),
        (&texts[2], &texts[2]),
        ("", ""),
    ]) {
        let around: Vec<_> = timeline.ancestors(mark).map(|span| &span.title).collect();
        assert!(
            around == [name, "outer"] && mark.values.values().eq([field; 9]),
            "{name:.40}"
        );
    }
}

#[test]
fn fields_are_structured_payloads() {
    assert_eq!(
        timeline("fields").values(),
        [
            "attribute: batch=4 dtype=f16 n=4 owned=é \"quoted\" payload=9 shape=[1, 2]",
            "d:numbers: float=0.5 no=false signed=-1 yes=true",
            "clash: _payload=1 payload=mine",
            "plain: a=1 b=two c=3"
        ]
    );
}

#[test]
fn too_many_fields_are_cut_visibly_and_the_range_stays() {
    let timeline = timeline("many_fields");
    let (range, key) = (&timeline.spans[1], |n| {
        format!("{n:02}{}…", "k".repeat(195))
    });
    assert!(timeline.spans[2].parent == Some(0) && range.values.len() == 65);
    assert_eq!(
        (
            &range.values["fields left out"][..],
            &range.values[&key(0)][..]
        ),
        ("4936", "short")
    );
    assert_eq!(range.values[&key(63)], "v".repeat(934) + "…");
    assert_eq!(range.title, "n".repeat(934) + "…");
}

#[test]
fn counters_have_their_samples() {
    let samples = Report::of_scenario("", "counters").column(
        "select s.value || '=' || coalesce(d.intVal, d.doubleVal) from GENERIC_EVENTS e
        join GENERIC_EVENT_DATA d using (genericEventId) join GENERIC_EVENT_TYPES t using (typeId)
        join StringIds s on s.id = t.nameId order by e.timestamp",
    );
    assert_eq!(
        samples,
        [
            "queue depth=3",
            "queue depth=-1",
            "queue depth=5",
            "loss=0.25",
            "gpu 1=4096"
        ]
    );
}

/// nsys keeps a stream's name only with a CUDA driver, even from NVIDIA's own C client. The tests
/// in `headers` read that call.
#[test]
fn streams_have_their_ids_and_naming_them_upsets_nothing() {
    let report = Report::of_scenario("", "streams");
    assert_eq!(
        report.timeline().values(),
        [
            "explicit: stream=3",
            "current: stream=3",
            "overlapping: stream=3",
            "inner: stream=0",
            "none: ",
            "reused: stream=5"
        ]
    );
    assert_eq!(report.warnings(), [""; 0]);
}

#[test]
fn allocations_are_ranges_that_all_end() {
    let timeline = timeline("allocations");
    assert_eq!(
        timeline.values()[0],
        "memory:block (1.00 KiB): address=0x1000 bytes=1024 device=cuda:0"
    );
    assert!(timeline.spans.len() == 3 && timeline.is_balanced());
    // nsys gives a range that was left open an end that is minutes away.
    assert!(timeline.spans[2].duration() < 10_000_000_000);
}

#[test]
fn the_layer_shows_a_futures_whole_life_and_an_events_message() {
    let timeline = timeline("layer");
    assert_eq!(
        timeline.values(),
        [
            "request: id=7 level=INFO path=/a target=scenarios::layer",
            "request (recorded): late=5",
            "step: level=INFO target=scenarios::layer",
            "polls:step: level=INFO target=scenarios::layer",
            "loaded 4 layers: level=WARN ratio=0.5 target=scenarios::layer",
            "gpu-annotate: late fields: gpu-annotate: range=1 late=5"
        ]
    );
    assert!(timeline.get("request").duration() >= 29_000_000);
}

#[test]
fn a_forked_child_has_its_names() {
    let timeline = Report::of_scenario("--trace-fork-before-exec=true", "forks 1").timeline();
    assert_eq!(
        (timeline.count("d:shared"), timeline.get("child").values()),
        (2, "category=c".into())
    );
}

#[test]
fn a_forked_child_runs_on_whether_or_not_it_is_traced() {
    let data = "counter counter-in-domain fields fields-in-domain stream allocation:a";
    // Children of a parent that has made no handshake, the core one, and all.
    let words = format!("fork{{ {data} }} mark:m fork{{ {data} }} {data} fork{{ {data} }}");
    for (options, processes) in [("", 1), ("--trace-fork-before-exec=true", 4)] {
        let report =
            Report::of(under_nsys(options, &Build::On.file("steps")).args(words.split(' ')));
        let fields =
            report.column("select jsonText from NVTX_EVENTS where jsonText like '%is_new%'");
        let samples = report.column("select intVal from GENERIC_EVENT_DATA where intVal = 1");
        assert_eq!([fields.len(), samples.len()], [processes; 2], "{options}");
    }
}

#[test]
fn random_programs_that_pause_and_fork_run_to_their_end() {
    for options in ["", "--trace-fork-before-exec=true"] {
        let report = Report::of_scenario(options, "random 1 rough");
        let count =
            report.column("select count(*) from NVTX_EVENTS where eventType in (34, 59, 60)");
        assert!(count[0].parse::<u32>().unwrap() > 150);
    }
}

#[test]
fn a_flow_is_a_field() {
    let report = Report::of(under_nsys("", &Build::On.file("steps")).args(["flow"]));
    assert_eq!(report.timeline().values(), ["flow: flow=7"]);
}

#[test]
fn two_copies_of_the_crate_share_a_domain() {
    let timeline = timeline(&format!("plugin {}", Build::On.file("plugin").display()));
    assert_eq!(
        timeline.paths(),
        [
            "!shared:host",
            "shared:plugin",
            "shared:plugin > !round 0",
            "shared:plugin",
            "shared:plugin > !round 1",
            "!shared:host"
        ]
    );
}

#[test]
fn a_random_program_matches_its_model() {
    let report = Report::of_scenario("", "random 1");
    assert!(
        report
            .0
            .stdout
            .contains(&report.timeline().paths_with_overlaps().join("\n"))
    );
    assert!(report.timeline().spans.len() > 200);
}

#[test]
fn nsys_and_the_recorder_agree_on_the_examples() {
    // Only the recorder has a range for each whole call of a `per_poll` function.
    let polled_call = "~server:server::receive";
    for (name, least, polled_calls) in [("pipeline", 56, 0), ("server", 72, 12)] {
        let report = Report::of(under_nsys("", &example(name)).under(Tool::Recorder));
        let paths = sorted(report.timeline().paths());
        assert!(paths.len() >= least, "{paths:?}");
        let calls = std::iter::repeat_n(polled_call.to_owned(), polled_calls);
        let recorded = report.0.timeline(Tool::Recorder).paths();
        assert_eq!(sorted(paths.into_iter().chain(calls)), sorted(recorded));
    }
}

#[test]
fn the_inference_example_shows_its_data() {
    let timeline = Report::of(under_nsys("", &example("inference"))).timeline();
    assert_eq!(
        ["server:serve", "model:layer 3"].map(|title| timeline.count(title)),
        [8, 8]
    );
    assert_eq!(
        timeline.get("model:Model::load").values(),
        "dtype=f32 layers=4"
    );
}
