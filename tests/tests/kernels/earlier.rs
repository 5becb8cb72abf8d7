//! Graphs and streams that are older than the recording that shows them.

use crate::support::{figure, messages, on_stand_in, recorded};
use gpu_annotate_tests::{Outcome, Run};

fn succeed(run: Run) -> Outcome {
    let outcome = on_stand_in(run).succeed();
    assert_eq!(messages(&outcome), [""; 0]);
    outcome
}

/// Checks the device times of 20 replays, of which each spends 30 µs in `attention` and 10 in `mlp`.
#[track_caller]
fn shows_the_layers(run: Run) -> Outcome {
    let outcome = succeed(run);
    let times = ["step", "layer", "attention", "mlp"].map(|range| figure(&outcome, range));
    assert_eq!(times, [800_000, 800_000, 600_000, 200_000]);
    assert!(!outcome.stdout.contains("capture="), "{}", outcome.stdout);
    outcome
}

#[test]
fn a_graph_from_standby_keeps_its_ranges() {
    shows_the_layers(recorded("graph_from_standby").env("GPU_ANNOTATE", "standby,kernels"));
}

#[test]
fn a_graph_from_a_pause_keeps_its_ranges_and_they_count_no_calls() {
    let outcome = shows_the_layers(recorded("graph_from_pause"));
    let timeline = outcome.trace().timeline;
    assert_eq!([timeline.count("step"), timeline.count("layer")], [20, 0]);
}

#[test]
fn a_graph_whose_capture_has_left_the_ring_keeps_its_ranges() {
    let run = recorded("graph_beyond_ring").env("GPU_ANNOTATE", "ring,kernels");
    shows_the_layers(run.env("GPU_ANNOTATE_LIMIT", "1M"));
}

/// The stand-in aborts where CUPTI crashes: if the older executable is timed whole, or if it is asked
/// about the handle that is no stream.
#[test]
fn an_older_executable_ends_sampling_and_an_older_stream_gets_its_name() {
    let outcome = succeed(recorded("before_first_annotation"));
    assert_eq!(figure(&outcome, "step"), 2 * 800_000 + 100_000);
    let trace = outcome.trace();
    let on_stream = |name: &str| {
        let spans = trace.timeline.spans.iter();
        let work = spans.filter(|span| span.track.as_deref() == Some("early"));
        work.filter(|span| span.title == name).count()
    };
    assert_eq!([on_stream("norm"), on_stream("mlp")], [20, 15 + 20]);
}
