//! The driver's and cuBLAS's functions that put work on the simulated GPU, or wait for it.
//!
//! A kernel's first parameter is its duration in nanoseconds. A copy or a memset takes a nanosecond
//! for each byte, and a matrix product takes a millisecond.

use super::calls::announced;
use super::device::{Work, device, node_id};
use super::queries::CONTEXT;
use crate::clock;
use crate::cupti::activity::{prepare_executable, submit, submit_graph};
use crate::cupti::callbacks::{self, GraphData, announce_resource};
use crate::handles::{Handle, Object, stream_id};
use crate::record::{COPY, GraphReplay, Id, KERNEL, MEMSET, PEER_COPY, Record};
use crate::text::intern;
use std::ffi::{CStr, c_char};
use std::ptr::from_mut;

const CAPTURE_UNSUPPORTED: i32 = 900;
const CAPTURE_INVALIDATED: i32 = 901;

fn id_of(stream: Handle) -> u32 {
    stream_id(stream).expect("not a stream")
}

fn announce_node(callback: u32, graph: u32, index: usize, original: u64) {
    let data = GraphData {
        graph: Object::Graph.handle(graph),
        node: Object::Node.handle(node_id(graph, index)),
        original_node: Object::Node.handle(original),
        ..GraphData::default()
    };
    announce_resource(callback, CONTEXT, 0, &data);
}

/// Runs the work, or adds it to the graph that the stream is capturing.
fn enqueue(stream: Handle, work: Work, correlation: u32) -> i32 {
    let mut gpu = device();
    if let Some(graph) = gpu.stream(id_of(stream)).capture {
        let index = gpu.nodes(graph).len();
        gpu.nodes(graph).push(work);
        drop(gpu);
        announce_node(callbacks::NODE_CREATED, graph, index, 0);
    } else {
        let record = gpu.run(id_of(stream), work, correlation);
        drop(gpu);
        submit(record);
    }
    0
}

fn launch(name: &'static CStr, dimensions: [u32; 6], duration: u64, stream: Handle) -> i32 {
    let mut record = Record::new(KERNEL);
    record.set_kernel_name(name);
    record.set_dimensions(dimensions);
    let arguments = [name.as_ptr() as u64, 0, 0, 0, 0, stream];
    announced("cuLaunchKernel", Some(name), &arguments, |correlation| {
        enqueue(stream, Work { record, duration }, correlation)
    })
}

/// Makes a copy or a memset. The last two arguments are its size and its stream.
fn transfer(function: &str, kind: u32, direction: u8, arguments: &[u64]) -> i32 {
    let [duration, stream] = *arguments.last_chunk().unwrap();
    let mut record = Record::new(kind);
    record.set_transfer(direction, duration);
    announced(function, None, arguments, |correlation| {
        enqueue(stream, Work { record, duration }, correlation)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuModuleLoadData(_module: usize, _image: usize) -> i32 {
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuMemAlloc_v2(_address: usize, _bytes: usize) -> i32 {
    0
}

/// # Safety
/// `name` is a C string.
#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleGetFunction(
    function: &mut &'static &'static CStr,
    _module: Handle,
    name: *const c_char,
) -> i32 {
    // SAFETY: the caller vouches for it.
    let name = unsafe { CStr::from_ptr(name) };
    *function = Box::leak(Box::new(intern(&name.to_string_lossy())));
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamCreate(stream: &mut Handle, flags: u32) -> i32 {
    let arguments = [from_mut(stream) as u64, flags.into()];
    announced("cuStreamCreate", None, &arguments, |_| {
        *stream = Object::Stream.handle(device().create_stream());
        let nothing = GraphData::default();
        announce_resource(callbacks::STREAM_CREATED, CONTEXT, *stream, &nothing);
        0
    })
}

/// Waits for one stream or for all. As on a GPU, waiting for a stream invalidates its capture.
fn wait_for(only: Option<u32>) -> i32 {
    let (mut idle_at, mut result) = (0, 0);
    for (id, stream) in &mut device().streams {
        if only.is_none_or(|only| only == *id) {
            idle_at = idle_at.max(stream.idle_at);
            if stream.capture.is_some() {
                (stream.is_capture_invalid, result) = (true, CAPTURE_UNSUPPORTED);
            }
        }
    }
    clock::sleep_until(idle_at);
    result
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSynchronize() -> i32 {
    announced("cuCtxSynchronize", None, &[], |_| wait_for(None))
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamSynchronize(stream: Handle) -> i32 {
    announced("cuStreamSynchronize", None, &[stream], |_| {
        wait_for(Some(id_of(stream)))
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamIsCapturing(stream: Handle, status: &mut u32) -> i32 {
    let gpu = device();
    let stream = gpu.streams.get(&id_of(stream));
    *status = stream.is_some_and(|stream| stream.capture.is_some()).into();
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuLaunchKernel(
    function: &&'static CStr,
    grid_x: u32,
    grid_y: u32,
    grid_z: u32,
    block_x: u32,
    block_y: u32,
    block_z: u32,
    _shared_bytes: u32,
    stream: Handle,
    parameters: &&u64,
) -> i32 {
    let dimensions = [grid_x, grid_y, grid_z, block_x, block_y, block_z];
    launch(function, dimensions, **parameters, stream)
}

#[unsafe(no_mangle)]
extern "C" fn cuMemcpyHtoDAsync_v2(to: u64, from: u64, bytes: u64, stream: Handle) -> i32 {
    const HOST_TO_DEVICE: u8 = 1;
    let arguments = [to, from, bytes, stream];
    transfer("cuMemcpyHtoDAsync_v2", COPY, HOST_TO_DEVICE, &arguments)
}

#[unsafe(no_mangle)]
extern "C" fn cuMemcpyPeerAsync(
    to: u64,
    to_context: Handle,
    from: u64,
    from_context: Handle,
    bytes: u64,
    stream: Handle,
) -> i32 {
    const PEER_TO_PEER: u8 = 10;
    let arguments = [to, to_context, from, from_context, bytes, stream];
    transfer("cuMemcpyPeerAsync", PEER_COPY, PEER_TO_PEER, &arguments)
}

#[unsafe(no_mangle)]
extern "C" fn cuMemsetD8Async(to: u64, value: u8, bytes: u64, stream: Handle) -> i32 {
    let arguments = [to, value.into(), bytes, stream];
    transfer("cuMemsetD8Async", MEMSET, 0, &arguments)
}

#[unsafe(no_mangle)]
extern "C" fn cuEventCreate(event: &mut &'static mut u64, _flags: u32) -> i32 {
    *event = Box::leak(Box::new(0));
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuEventRecord(event: &mut u64, stream: Handle) -> i32 {
    *event = device().occupy(id_of(stream), 0);
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuEventElapsedTime(milliseconds: &mut f32, start: &u64, end: &u64) -> i32 {
    *milliseconds = (end - start) as f32 / 1e6;
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamBeginCapture_v2(stream: Handle, mode: u32) -> i32 {
    let arguments = [stream, mode.into()];
    announced("cuStreamBeginCapture_v2", None, &arguments, |_| {
        let graph = device().create_graph(Vec::new());
        device().stream(id_of(stream)).capture = Some(graph);
        announce_node(callbacks::GRAPH_CREATED, graph, 0, 0);
        0
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamEndCapture(stream: Handle, graph: &mut Handle) -> i32 {
    let arguments = [stream, from_mut(graph) as u64];
    announced("cuStreamEndCapture", None, &arguments, |_| {
        let mut gpu = device();
        let stream = gpu.stream(id_of(stream));
        *graph = Object::Graph.handle(stream.capture.take().expect("no capture"));
        match std::mem::take(&mut stream.is_capture_invalid) {
            true => CAPTURE_INVALIDATED,
            false => 0,
        }
    })
}

/// Lists a graph's nodes, and after them a null node that stands for an allocation.
#[unsafe(no_mangle)]
extern "C" fn cuGraphGetNodes(graph: Handle, nodes: &mut [Handle; 100], count: &mut usize) -> i32 {
    let graph = Object::Graph.id(graph).expect("not a graph") as u32;
    let length = device().nodes(graph).len();
    for (index, node) in nodes[..length].iter_mut().enumerate() {
        *node = Object::Node.handle(node_id(graph, index));
    }
    (nodes[length], *count) = (0, length + 1);
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuGraphNodeGetType(node: Handle, node_type: &mut u32) -> i32 {
    const KERNEL_NODE: u32 = 0;
    const ALLOCATION_NODE: u32 = 10;
    *node_type = match node {
        0 => ALLOCATION_NODE,
        _ => KERNEL_NODE,
    };
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuGraphInstantiateWithFlags(executable: &mut Handle, graph: Handle, _: u64) -> i32 {
    let arguments = [from_mut(executable) as u64, graph];
    announced("cuGraphInstantiateWithFlags", None, &arguments, |_| {
        let graph = Object::Graph.id(graph).expect("not a graph") as u32;
        let nodes = device().nodes(graph).clone();
        let (count, id) = (nodes.len(), device().create_graph(nodes));
        announce_node(callbacks::GRAPH_CREATED, id, 0, 0);
        for index in 0..count {
            announce_node(callbacks::NODE_CREATED, id, index, 0);
            announce_node(callbacks::NODE_CLONED, id, index, node_id(graph, index));
        }
        *executable = Object::Executable.handle(id);
        prepare_executable(*executable);
        let data = GraphData {
            executable: *executable,
            ..GraphData::default()
        };
        announce_resource(callbacks::EXECUTABLE_CREATED, CONTEXT, 0, &data);
        0
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuGraphLaunch(executable: Handle, stream: Handle) -> i32 {
    announced(
        "cuGraphLaunch",
        None,
        &[executable, stream],
        |correlation| {
            let id = Object::Executable.id(executable).expect("not executable") as u32;
            let nodes = device().nodes(id).clone();
            let records = nodes.into_iter().enumerate().map(|(index, work)| {
                let mut record = device().run(id_of(stream), work, correlation);
                record.set_id(Id::Graph, id);
                record.set_node(node_id(id, index));
                record
            });
            submit_graph(GraphReplay::of_nodes(records.collect()));
            0
        },
    )
}

/// A cuBLAS handle points to its stream.
#[unsafe(no_mangle)]
extern "C" fn cublasCreate_v2(handle: &mut &'static mut Handle) -> i32 {
    *handle = Box::leak(Box::new(0));
    0
}

#[unsafe(no_mangle)]
extern "C" fn cublasSetStream_v2(handle: &mut Handle, stream: Handle) -> i32 {
    *handle = stream;
    0
}

/// Launches two kernels through the runtime. The arguments after the handle are not read.
#[unsafe(no_mangle)]
extern "C" fn cublasSgemm_v2(&stream: &Handle) -> i32 {
    for name in [
        c"ampere_sgemm_128x64_nn",
        c"_ZN8cublasLt12splitKreduceIfLi32EEEvPT_",
    ] {
        let arguments = [name.as_ptr() as u64, 0, 0, 0, 0, 0, stream];
        announced("cudaLaunchKernel", Some(name), &arguments, |_| {
            launch(name, [0; 6], 500_000, stream)
        });
    }
    0
}
