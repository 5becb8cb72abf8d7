//! The right figures of the H100's logs of graphs, traced by node and sampled.

use crate::recording::{OUTPUTS, Output, Recording};
use crate::support::figure;

/// The nodes of the captured model.
const NODES: u64 = 13;

/// Asserts the device times of so many replays of the model.
#[track_caller]
fn has_the_models_times(recording: &Recording, replays: f64) {
    let of_twenty = [
        ("decode step", 37.2),
        ("attention", 20.1),
        ("mlp", 16.1),
        ("head", 1.02),
    ];
    let expected = of_twenty.map(|(name, ms)| (name, ms * replays / 20.0));
    recording.has_ms("device_ns", &expected);
}

#[test]
fn replayed_nodes_are_charged_to_the_ranges_of_their_capture() {
    for words in ["kernels", "kernels,nodes"] {
        for output in OUTPUTS {
            let recording = Recording::quiet(output.replay("graph", words));
            has_the_models_times(&recording, 20.0);
            let is_estimate = recording.row("attention")["estimated"] == true;
            assert_eq!(is_estimate, words == "kernels");
            if output == Output::Trace {
                recording.has_ms("device_ns", &[("capture", 0.0)]);
            }
            if output != Output::Ring {
                recording.summary_has(&["20.1 ms", "attention"]);
            }
        }
    }
}

#[test]
fn clones_updates_and_branches_keep_their_captures_ranges() {
    for words in ["kernels", "kernels,nodes"] {
        let recording = Recording::quiet(Output::Trace.replay("graph_kin", words));
        // The original, the clone and the updated executable have 3, 9 and 6 ms of attention.
        let expected = [
            ("left", 3.0),
            ("right", 1.8),
            ("attention", 18.0),
            ("child step", 5.58),
        ];
        recording.has_ms("device_ns", &expected);
        recording.has_ms("device_ns", &[("capture small", 0.0)]);
    }
}

/// The stand-in overwrites times as an H100 does, so a spoiled sample would add tens of milliseconds.
#[test]
fn a_long_run_is_sampled_and_scaled_up() {
    for (name, executables) in [("graph-sampled", 1), ("graph-sampled-three", 3)] {
        let run = Output::Trace
            .replay(name, "kernels")
            .args(["--repeat", "2"]);
        let recording = Recording::quiet(run.env("STAND_IN_MODE", "counts"));
        has_the_models_times(&recording, 480.0);
        let by_node = figure(&recording.outcome, "kernels") / NODES / executables;
        assert!((18..=24).contains(&by_node), "{by_node}");
    }
}

#[test]
fn the_word_nodes_and_an_older_cupti_trace_every_node() {
    for (words, release) in [("kernels,nodes", "13"), ("kernels", "12")] {
        let run = Output::Trace.replay("graph-sampled", words);
        let run = run.env("STAND_IN_RELEASE", release);
        let recording = Recording::quiet(run.env("STAND_IN_MODE", "counts"));
        has_the_models_times(&recording, 240.0);
        assert_eq!(figure(&recording.outcome, "kernels"), 240 * NODES);
    }
}

#[test]
fn without_nodes_after_the_switch_the_first_replays_proportions_are_kept() {
    for mode in ["whole-after-switch", "nothing-after-switch"] {
        let run = Output::Trace.replay("graph-sampled", "kernels");
        let recording = Recording::of(run.env("STAND_IN_MODE", mode).succeed());
        has_the_models_times(&recording, 240.0);
        recording.note(&["CUPTI", "no nodes"]);
    }
}

/// The first log has graph nodes. The second has two launching threads, whose buffers come out of order.
#[cfg(feature = "vendor")]
#[test]
fn perfetto_gives_all_replayed_work_its_duration() {
    for log in ["torch-graph", "torch-train"] {
        let recording = Recording::quiet(Output::Trace.replay(log, "kernels,nodes"));
        let sum = |key: &str| -> u64 {
            let kernels = recording.list("kernels").iter();
            kernels.map(|row| row[key].as_u64().unwrap()).sum()
        };
        let [found] = gpu_annotate_tests::readers::perfetto::query(
            &std::fs::read(&recording.outcome.traces()[0]).unwrap(),
            [
                "select count(*) || ' ' || sum(dur) from slice where id in (select slice_in from flow)",
            ],
        );
        assert_eq!(
            found,
            [format!("{} {}", sum("calls"), sum("total_ns"))],
            "{log}"
        );
    }
}
