//! Tests of `record!`, under a sink, the recorder and Nsight Systems.

use gpu_annotate_tests::rustc::{OFF_IN_RELEASE, ON, compile};
use gpu_annotate_tests::{Run, Timeline, Tool};

const HEARD: &str = "\
push plain {id}; push inner; pop
outcome=fine shape=[1, 2] a b=literal http.code=-1 status=404.5 before pop; pop
push plain {id}; push inner; pop
outcome=fine shape=[1, 2] a b=literal http.code=-1 status=404.5 helped=true before pop; pop
start process; helped=true before end; end
start life; step=2 before end; end
start life; step=1 before end; end
push polls; pop
push polls; step=1 before pop; pop
push polls; step=1 last=true before pop; pop
start boxed {id}; id=7 before end; end
push block; id=8 before pop; pop
push block; id=8 before pop; pop
push turn; pop
push turn; i=1 before pop; pop
start event; far=1 inner=1 bad=(panicked while formatting) nested=2 before end; end
1 of {handle}; push after concat; is_option=true before pop; pop
";

#[test]
fn every_form_of_range_ends_with_the_latest_value_of_each_field() {
    let program = compile("late.rs", ON, "").clean();
    let run = || Run::program(&program.output);
    assert_eq!(run().succeed().stdout, HEARD);
    for tool in Tool::ALL {
        assert_eq!(run().under(tool).succeed().stdout, HEARD, "{tool:?}");
    }
    assert_eq!(run().env("GPU_ANNOTATE", "off").succeed().stdout, "");

    let generated = run().args(["generated"]).succeed().stdout;
    let ends: Vec<_> = generated
        .lines()
        .filter_map(|line| line.split_once("| "))
        .collect();
    assert!(ends.len() > 200);
    for (model, heard) in ends {
        let mut heard: Vec<_> = heard.split(' ').filter(|word| word.contains('=')).collect();
        heard.sort_by_key(|field| field.split('=').next());
        assert_eq!(heard, model.split_whitespace().collect::<Vec<_>>());
    }
}

#[test]
fn off_takes_the_same_program_and_evaluates_nothing() {
    let program = compile("late.rs", OFF_IN_RELEASE, "").clean();
    assert_eq!(Run::program(&program.output).succeed().stdout, "");
}

/// Returns one line for each span that has values.
fn with_values(timeline: &Timeline) -> Vec<String> {
    let mut values = timeline.values();
    values.retain(|line| line.contains('='));
    values
}

const PLAIN: &str = "a b=literal http.code=-1 outcome=fine shape=[1, 2] status=404.5";

#[test]
fn a_trace_has_them_on_the_range() {
    let program = compile("late.rs", ON, "").clean();
    let outcome = Run::program(&program.output)
        .under(Tool::Recorder)
        .succeed();
    let values = with_values(&outcome.timeline(Tool::Recorder));
    assert_eq!(values[0], format!("plain 1: {PLAIN}"));
    assert_eq!(
        values[2..5],
        ["process: helped=true", "life: step=2", "life: step=1"]
    );
    // The two `per_poll` functions also have a range for their whole call.
    assert_eq!(values.len(), HEARD.matches("before").count() + 2);
}

#[cfg(feature = "vendor")]
#[test]
fn nsys_takes_them_at_a_pop_or_on_a_mark_and_ends_every_range() {
    use gpu_annotate_tests::readers::nsys::{Report, under_nsys};
    use gpu_annotate_tests::timeline::LATE_FIELDS_MARK as MARK;

    let program = compile("late.rs", ON, "").clean();
    let report = Report::of(under_nsys("", &program.output));
    let (marks, ranges): (Vec<_>, Vec<_>) = with_values(&report.timeline())
        .into_iter()
        .partition(|line| line.starts_with(MARK));
    assert_eq!(ranges[0], format!("plain 1: {PLAIN}"));
    assert_eq!(ranges.len(), HEARD.matches("before pop").count());
    // No push here has values of its own, so only the start/end ranges need a mark.
    assert_eq!(marks.len(), HEARD.matches("before end").count());
    let ended = format!(
        "select count(*) from NVTX_EVENTS where eventType = 60 and end <
        (select min(start) from NVTX_EVENTS where eventType = 34 and text is not '{MARK}')"
    );
    assert_eq!(report.column(&ended), ["5"]);
    assert_eq!(report.warnings(), [""; 0]);
}

#[cfg(feature = "vendor")]
#[test]
fn a_report_of_an_nsys_profile_splits_every_form_of_range_by_the_late_value() {
    use gpu_annotate_tests::readers::nsys::{Report, under_nsys};
    use gpu_annotate_tests::{Build, cargo, sorted};

    let profile = Report::of(under_nsys("", &Build::On.file("steps")).args(["late-fields"]));
    assert_eq!(profile.warnings(), [""; 0]);
    let report = Run::program(cargo::command())
        .args(["report", "--format", "json", "--by", "status"])
        .args([profile.0.folder().join("report.sqlite")])
        .succeed();
    let report: serde_json::Value = serde_json::from_str(&report.stdout).unwrap();
    let mut rows = report["rows"].as_array().unwrap().clone();
    rows.retain(|row| row["name"] != "inner");
    let describe = |row: &serde_json::Value| {
        let name = row["name"].as_str().unwrap();
        format!("{name} {}: {}", row["group"], row["calls"]).replace('"', "")
    };
    // The first poll of each `per_poll` call ends before the status is known.
    let mut expected = vec!["polled status=0: 3".to_owned()];
    for name in [
        "with field",
        "with payload",
        "without values",
        "in domain",
        "moved",
        "async",
        "polled",
    ] {
        expected.extend([
            format!("{name} status=200: 2"),
            format!("{name} status=500: 1"),
        ]);
    }
    assert_eq!(
        sorted(rows.iter().map(describe)),
        sorted(expected),
        "{report}"
    );
}
