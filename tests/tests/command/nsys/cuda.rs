//! CUDA's calls, graphs and allocations, in made-up exports.

use super::export::{CALLS, Export, id};
use super::lines;

const MICROSECOND: u64 = 1000;
const MAIN: u64 = id(1, 1);

impl Export {
    /// A call that takes 1 ns and returns this code.
    fn call_with_result(&mut self, start: u64, function: &str, code: u32) {
        let (name, end) = (self.string(function), start + 1);
        let row = format!("start={start}; end={end}; globalTid={MAIN}; correlationId={start}");
        self.add(CALLS, &format!("{row}; nameId={name}; returnValue={code}"));
    }

    /// The creation of a node, as a copy of `original` unless that is 0.
    fn node_event(&mut self, thread: u64, time: u64, node: u64, original: u64) {
        let row = format!("start={time}; globalTid={thread}; graphNodeId={node}");
        let row = format!("{row}; originalGraphNodeId=nullif({original}, 0)");
        self.add("CUDA_GRAPH_NODE_EVENTS", &row);
    }

    /// Instantiates or clones a graph's first two nodes. nsys has two rows for each copy.
    fn copy_graph(&mut self, time: u64, function: &str, from: u64, to: u64) {
        self.call(MAIN, time, time + 5, time, function);
        for index in 0..2 {
            self.node_event(MAIN, time + 1, node(to, index), 0);
            self.node_event(MAIN, time + 2, node(to, index), node(from, index));
        }
    }

    /// Replays an executable inside the range `replay`. Its nodes take 10 ns and 3 ns.
    fn replay(&mut self, time: u64, graph: u64) {
        self.push(MAIN, time, time + 9, "replay", "");
        self.call(MAIN, time + 1, time + 2, time, "cudaGraphLaunch_v10000");
        for (index, [start, end]) in (0..).zip([[10, 20], [20, 23]]) {
            let more = format!("graphNodeId={}", node(graph, index));
            self.kernel(1, time + start, time + end, time, &more);
        }
    }
}

fn node(graph: u64, index: u64) -> u64 {
    graph << 32 | index
}

#[test]
fn nodes_are_charged_to_their_capture_however_the_graph_was_made() {
    let captured = [
        "cudaStreamBeginCapture_v10000",
        "cudaLaunchKernel_v7000",
        "cuStreamEndCapture",
    ];
    let built = [
        "cudaGraphCreate_v10000",
        "cudaGraphAddKernelNode_v10000",
        "cuGraphGetNodes",
    ];
    for ([begin, add, end], thread) in [(captured, MAIN), (captured, id(1, 2)), (built, MAIN)] {
        let mut export = Export::default();
        export.push(thread, 1, 90, "around", "");
        export.call(MAIN, 5, 6, 5, begin);
        for (index, (time, name)) in (0..).zip([(10, "first"), (30, "second")]) {
            export.push(thread, time, time + 9, name, "");
            export.call(thread, time + 1, time + 5, time, add);
            export.node_event(thread, time + 3, node(1, index), 0);
        }
        export.call(MAIN, 80, 81, 80, end);
        export.copy_graph(100, "cuGraphInstantiateWithFlags", 1, 2);
        export.copy_graph(110, "cuGraphInstantiateWithFlags", 1, 3);
        export.copy_graph(120, "cuGraphClone", 1, 4);
        export.copy_graph(130, "cuGraphInstantiateWithFlags", 4, 5);
        // The last executable's origin is unknown.
        for (time, graph) in [(200, 2), (300, 3), (400, 5), (500, 9)] {
            export.replay(time, graph);
        }
        let found = export.report("");
        assert_eq!(
            lines(&found["rows"], "name device_ns"),
            ["around 0", "first 30", "replay 52", "second 9"],
            "{begin}"
        );
        assert!(!found["notes"].to_string().contains("never finished"));
    }
}

#[test]
fn only_true_failures_are_errors_and_names_lose_only_the_runtimes_version() {
    let mut export = Export::small();
    for (start, (function, code)) in (32..).step_by(2).zip([
        ("cudaLaunchKernel_v7000", 1),
        ("cudaGetLastError_v3020", 1),
        ("cuMemAlloc_v2", 2),
        ("cudaGetDeviceProperties_v2_v12000", 101),
        ("cudaEventQuery_v3020", 600),
        ("cuStreamQuery", 700),
    ]) {
        export.call_with_result(start, function, code);
    }
    assert_eq!(
        lines(&export.report("")["errors"], "name call code count"),
        [
            "step cuMemAlloc_v2 2 1",
            "step cuStreamQuery 700 1",
            "step cudaGetDeviceProperties_v2 101 1",
            "step cudaLaunchKernel 1 1"
        ]
    );
}

#[test]
fn a_slow_call_waits_once_and_a_poll_never() {
    let end = 200 * MICROSECOND;
    for (outer, inner, expected) in [
        ("cudaFree_v3020", "cuMemFree_v2", &["cudaFree 1"][..]),
        ("cudaMemcpy_v3020", "cuMemcpyDtoH_v2", &["cudaMemcpy 1"]),
        ("cudaStreamQuery_v3020", "cuStreamQuery", &[]),
    ] {
        let mut export = Export::default();
        export.push(MAIN, 10, end + 50, "step", "");
        export.call(MAIN, 20, 30, 1, "cudaLaunchKernel");
        export.kernel(1, 40, end, 1, "");
        export.call(MAIN, 100, end + 20, 2, outer);
        export.call(MAIN, 110, end + 10, 2, inner);
        assert_eq!(lines(&export.report("")["waits"], "call calls"), expected);
    }
}

#[test]
fn a_call_that_never_returned_lasts_until_the_end() {
    let mut export = Export::small();
    export.push(MAIN, 60, 0, "stuck", "end=null");
    export.call(MAIN, 70, 0, 2, "cuStreamSynchronize");
    let found = export.report("");
    assert_eq!(
        lines(&found["waits"], "name call total_ns"),
        ["stuck cuStreamSynchronize 70"]
    );
}

#[test]
fn only_memory_on_a_device_counts() {
    let mut export = Export::small();
    for (kind, bytes) in [(0, 1), (1, 2), (2, 4), (3, 8), (4, 16), (5, 32)] {
        let time = 32 + 2 * kind;
        export.call(MAIN, time, time + 1, time, "cudaMalloc_v3020");
        let row = format!(
            "start={time}; globalPid={}; deviceId=0; address={bytes}",
            id(1, 0)
        );
        let row = format!("{row}; bytes={bytes}; memKind={kind}; memoryOperationType=0");
        export.add(
            "CUDA_GPU_MEMORY_USAGE_EVENTS",
            &format!("{row}; correlationId={time}"),
        );
    }
    let rows = &export.report("")["rows"];
    assert_eq!(
        lines(rows, "name allocated_bytes retained_bytes"),
        ["step 28 28"]
    );
}

#[test]
fn launches_lack_their_kernels_unless_the_profile_ends_before_those_run() {
    let millisecond = 1000 * MICROSECOND;
    for (last_call, is_reported) in [
        (None, false),
        (Some((60, "cudaDeviceSynchronize")), true),
        (Some((60 * millisecond, "cudaLaunchKernel")), true),
    ] {
        let mut export = Export::small();
        export.call(MAIN, 32, 34, 2, "cudaLaunchKernel");
        if let Some((start, function)) = last_call {
            export.call(MAIN, start, start + 100, 3, function);
        }
        let notes = |export: &Export| export.report("")["notes"].clone();
        assert_eq!(
            notes(&export) != notes(&Export::small()),
            is_reported,
            "{last_call:?}"
        );
    }
}
