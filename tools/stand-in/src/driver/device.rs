//! A simulated GPU whose streams each run their work in order, in real time.

use super::queries::CONTEXT;
use crate::clock;
use crate::record::{Id, Record};
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

/// The time from a launch to the earliest start of its work.
const LATENCY_NS: u64 = 5000;
/// CUPTI's id of the first stream that a program creates, as seen on an H100.
const FIRST_STREAM: u32 = 13;

/// A kernel, copy or memset that has no times yet.
#[derive(Clone)]
pub struct Work {
    pub record: Record,
    pub duration: u64,
}

#[derive(Default)]
pub struct Stream {
    /// When the stream will have finished all that is queued on it.
    pub idle_at: u64,
    /// The id of the graph that the stream is capturing.
    pub capture: Option<u32>,
    pub is_capture_invalid: bool,
}

pub struct Device {
    pub streams: BTreeMap<u32, Stream>,
    /// The nodes of each graph and executable graph, which are numbered together from 1.
    graphs: Vec<Vec<Work>>,
}

pub fn device() -> MutexGuard<'static, Device> {
    static DEVICE: Mutex<Device> = Mutex::new(Device {
        streams: BTreeMap::new(),
        graphs: Vec::new(),
    });
    DEVICE.lock().unwrap()
}

/// Returns CUPTI's id of a graph's node.
pub fn node_id(graph: u32, index: usize) -> u64 {
    u64::from(graph) << 32 | index as u64
}

impl Device {
    pub fn create_stream(&mut self) -> u32 {
        let id = FIRST_STREAM + self.streams.len() as u32;
        self.streams.insert(id, Stream::default());
        id
    }

    pub fn stream(&mut self, id: u32) -> &mut Stream {
        self.streams.entry(id).or_default()
    }

    pub fn create_graph(&mut self, nodes: Vec<Work>) -> u32 {
        self.graphs.push(nodes);
        self.graphs.len() as u32
    }

    pub fn nodes(&mut self, graph: u32) -> &mut Vec<Work> {
        &mut self.graphs[graph as usize - 1]
    }

    /// Occupies a stream for `duration`, and returns when that begins.
    pub fn occupy(&mut self, stream: u32, duration: u64) -> u64 {
        let stream = self.stream(stream);
        let start = stream.idle_at.max(clock::now() + LATENCY_NS);
        stream.idle_at = start + duration;
        start
    }

    /// Queues work on a stream, and returns its complete record.
    pub fn run(&mut self, stream: u32, work: Work, correlation: u32) -> Record {
        let (start, mut record) = (self.occupy(stream, work.duration), work.record);
        record.finishes_at = start + work.duration;
        record.set_times(start, record.finishes_at);
        record.set_id(Id::Context, CONTEXT);
        record.set_id(Id::Stream, stream);
        record.set_id(Id::Correlation, correlation);
        record
    }
}
