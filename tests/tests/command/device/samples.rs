//! Graphs of which only some replays were traced by node.

use super::list;
use crate::support::{begin_trace, command, json, row, with_file};
use gpu_annotate_trace::{self as trace, Definition, DeviceWork, Expects, ThreadWriter};
use serde_json::json;

/// Twenty replays of a graph whose ranges `a` and `b` take 30 and 10 ns. Two are traced by node, and
/// the others take 45 ns as a whole.
fn sampled_trace() -> Vec<u8> {
    let (recording, mut shared, mut file) = begin_trace();
    let mut writer = ThreadWriter::new(&recording, trace::Thread { tid: 1, serial: 1 });
    let [a, b, step] = ["a", "b", "step"].map(|name| {
        writer.define(&Definition {
            name,
            ..Definition::default()
        })
    });
    for (node, label) in [(1, a), (2, b)] {
        writer.push(10 * node, label, None);
        writer.captured(10 * node + 1, node, 5);
        writer.pop(10 * node + 2);
    }
    for id in 1..=20 {
        let time = 100 * id;
        writer.push(time, step, None);
        writer.submit(time + 1, id, "cuGraphLaunch", Expects::OneOrMore);
        writer.pop(time + 90);
        let by_node = [("gemm", 1, 10..40), ("add", 2, 40..50)];
        let whole = [("graph 5", 0, 10..55)];
        for (name, node, times) in if id % 10 == 1 { &by_node[..] } else { &whole } {
            let (begin, end) = (time + times.start, time + times.end);
            writer.device_work(&DeviceWork {
                id,
                queue: 1,
                queue_title: "gpu",
                name,
                begin,
                end,
                graph: 5,
                node: *node,
                ..DeviceWork::default()
            });
        }
    }
    file.extend(writer.finish(&mut shared));
    recording.closing(3000, &mut file);
    file
}

#[test]
fn samples_are_scaled_up_and_marked_while_the_launch_keeps_its_true_time() {
    let run = with_file(command("report --all t"), "t", sampled_trace());
    let outcome = run.succeed();
    let report = json(outcome.folder().join("t"), "--tree");
    let figures = |name| {
        json!([
            row(&report, name)["device_ns"],
            row(&report, name)["estimated"]
        ])
    };
    assert_eq!(figures("step"), json!([2 * 40 + 18 * 45, null]));
    assert_eq!(figures("a"), json!([20 * 30, true]));
    assert_eq!(figures("b"), json!([20 * 10, true]));
    let kernels = list(&report["kernels"])
        .iter()
        .map(|kernel| json!([kernel["name"], kernel["calls"], kernel["estimated"]]));
    assert_eq!(
        Vec::from_iter(kernels),
        [json!(["gemm", 20, true]), json!(["add", 20, true])]
    );
    assert_eq!(
        json!([report["tree"][1]["name"], report["tree"][1]["device_ns"]]),
        json!(["a", 600])
    );
    assert_eq!(report["overview"]["step"], "step");
    assert!(
        outcome.stdout.contains("~30 ns") && outcome.stdout.contains("~600 ns"),
        "{}",
        outcome.stdout
    );
}
