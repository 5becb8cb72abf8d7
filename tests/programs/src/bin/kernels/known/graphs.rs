//! Models that are captured into graphs and replayed.

use crate::cuda::{Executable, Gpu, Kernel, Stream};
use gpu_annotate::{Event, scope};

const US: u64 = 1000;

/// Launches four layers and a head. Layer `i` spends `i + 1` units in attention and 2 in its MLP, and
/// the head spends half a unit.
fn model(stream: &Stream, unit_ns: u64) {
    for layer in 0..4 {
        scope!("layer {layer}");
        {
            scope!("attention");
            stream.launch(Kernel::Attention, unit_ns * (layer + 1));
        }
        scope!("mlp");
        stream.launch(Kernel::Mlp, unit_ns);
        stream.launch(Kernel::Mlp, unit_ns);
    }
    scope!("head");
    stream.launch(Kernel::Norm, unit_ns / 2);
}

fn replay(stream: &Stream, executable: &Executable, step: &str, times: u32) {
    for _ in 0..times {
        let _step = Event::new(step).scope();
        stream.run(executable);
        stream.wait();
    }
}

/// Replays one graph of the model so many times.
pub fn graph(gpu: &Gpu, replays: u32) {
    let stream = gpu.stream();
    let executable = {
        scope!("capture");
        stream.capture(|| model(&stream, 100 * US)).instantiate()
    };
    replay(&stream, &executable, "decode step", replays);
}

/// Replays a graph, a clone, an updated executable, a child graph and a graph with two branches.
pub fn graph_kin(gpu: &Gpu) {
    let stream = gpu.stream();
    let capture = |name: &str, unit_ns| {
        let _capture = Event::new(name).scope();
        stream.capture(|| model(&stream, unit_ns))
    };
    let small = capture("capture small", 100 * US);
    let large = capture("capture large", 300 * US);
    let (executable, of_clone) = (small.instantiate(), large.duplicate().instantiate());
    replay(&stream, &executable, "small step", 3);
    replay(&stream, &of_clone, "cloned large step", 3);

    let newer = capture("capture newer", 200 * US);
    executable.update(&newer);
    replay(&stream, &executable, "updated step", 3);

    let parent = small.in_parent();
    let of_parent = parent.instantiate();
    for graph in [small, large, newer, parent] {
        graph.destroy();
    }
    replay(&stream, &of_parent, "child step", 3);
    replay(&stream, &branches(gpu, &stream), "branched step", 3);
}

fn branches(gpu: &Gpu, stream: &Stream) -> Executable {
    const BYTES: usize = 32 << 20;
    let (side, memory) = (gpu.stream(), gpu.allocate(2 * BYTES));
    let graph = stream.capture(|| {
        {
            scope!("clear");
            stream.clear(memory, BYTES);
        }
        side.follow(stream);
        {
            scope!("left");
            stream.launch(Kernel::Attention, 1000 * US);
        }
        {
            scope!("right");
            side.launch(Kernel::Mlp, 600 * US);
        }
        stream.follow(&side);
        scope!("save");
        stream.copy(memory + BYTES, memory, BYTES);
    });
    graph.instantiate()
}

/// Ends a `sync` range during a capture on a non-blocking stream, and another after it. Prints the
/// capture's result code, and how many of the two ranges waited.
pub fn sync_in_capture(gpu: &Gpu, names_the_stream: bool) {
    let stream = gpu.stream();
    let named = gpu_annotate::Stream::cuda(stream.handle);
    let synced_launch = || {
        let range = Event::new("synced").sync();
        let _range = match names_the_stream {
            true => range.stream(&named).scope(),
            false => range.scope(),
        };
        stream.launch(Kernel::Mlp, US);
    };
    let result = stream.try_capture(synced_launch).err().unwrap_or(0);
    synced_launch();
    let summary = gpu_annotate::summary();
    let waits = summary.get("", "device sync").map_or(0, |row| row.calls);
    println!("result={result}\nwaits={waits}");
}
