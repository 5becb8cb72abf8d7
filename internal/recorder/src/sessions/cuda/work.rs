//! Writes CUDA's device work and allocations into a session.

use super::names::{self, KernelId};
use super::records::{CudaMemory, CudaWork, Task, TaskKind, format_dimensions, launch_id};
use super::streams;
use crate::records::clock::Scale;
use gpu_annotate_trace::{
    DeviceIdentity, DeviceMemory, QueueDefinition, QueueId, ThreadWriter, Value, WorkDefinition,
    WorkKind, WorkLabel, WorkTimes,
};
use rustc_hash::FxHashSet;

/// Once so many queues are listed as up to date, the list starts again.
const MAX_LISTED_QUEUES: usize = 4096;

/// What one decoder remembers between work items.
#[derive(Default)]
pub struct WorkWriter {
    /// The [`streams::version`] for which `current_queues` holds.
    version: u32,
    /// The queues whose definition in the writer has the latest names.
    current_queues: FxHashSet<u64>,
    /// One of `current_queues`, which spares most work the lookup.
    last_queue: u64,
}

impl WorkWriter {
    #[inline(always)]
    pub fn write(&mut self, work: &CudaWork, scale: &Scale, writer: &mut ThreadWriter) {
        let key = label_key(work);
        let label = writer.work_label(key);
        let label = label.unwrap_or_else(|| define_label(key, *work, writer));
        let queue = self.queue(work, writer);
        let (begin, end) = work.times.unwrap_or_default();
        let times = WorkTimes {
            id: launch_id(work.correlation),
            begin: scale.wall_time(begin),
            end: scale.wall_time(end),
            graph: work.graph.into(),
            node: work.node,
            is_invalid: work.times.is_none(),
            ..WorkTimes::default()
        };
        match work.task.kind {
            TaskKind::Kernel | TaskKind::Graph => writer.work(label, queue, &times, &[]),
            TaskKind::Copy | TaskKind::Memset => {
                let is_pageable = work.task.detail != 0;
                let fields = [
                    ("bytes", Value::U64(work.task.size)),
                    ("pageable", Value::Bool(true)),
                ];
                writer.work(
                    label,
                    queue,
                    &times,
                    &fields[..1 + usize::from(is_pageable)],
                );
            }
        }
    }

    #[inline(always)]
    fn queue(&mut self, work: &CudaWork, writer: &mut ThreadWriter) -> QueueId {
        let id = work.queue_id();
        let is_current = id == self.last_queue && self.version == streams::version();
        let known = (is_current || self.mark_current(id)).then(|| writer.queue(id));
        known
            .flatten()
            .unwrap_or_else(|| define_queue(*work, writer))
    }

    /// Lists a queue as up to date, and returns whether it was already.
    #[inline(never)]
    fn mark_current(&mut self, id: u64) -> bool {
        let has_changed = std::mem::replace(&mut self.version, streams::version()) != self.version;
        if has_changed || self.current_queues.len() >= MAX_LISTED_QUEUES {
            self.current_queues.clear();
        }
        self.last_queue = id;
        !self.current_queues.insert(id)
    }
}

/// Returns a number that is equal for work with the same name, grid and block.
#[inline(always)]
fn label_key(work: &CudaWork) -> u64 {
    /// A folded multiplication, as in wyhash. The constants are digits of pi.
    #[inline(always)]
    fn mix(a: u64, b: u64) -> u64 {
        let product = u128::from(a ^ 0x243f_6a88_85a3_08d3) * u128::from(b ^ 0x1319_8a2e_0370_7344);
        product as u64 ^ (product >> 64) as u64
    }
    let Task {
        kind,
        name,
        size,
        detail,
    } = work.task;
    match kind {
        // A block has at most 1,024 threads, which leaves its bits 16 to 31 free for the name.
        TaskKind::Kernel => mix(size, detail | u64::from(name) << 16),
        TaskKind::Copy | TaskKind::Memset => (kind as u64) << 32 | u64::from(name),
        TaskKind::Graph => (kind as u64) << 32 | u64::from(work.graph),
    }
}

#[cold]
fn define_label(key: u64, work: CudaWork, writer: &mut ThreadWriter) -> WorkLabel {
    let mut define = |name: &str, kind, fields: &[(&str, Value<'_>)]| {
        writer.define_work(key, &WorkDefinition { name, kind, fields })
    };
    let task = work.task;
    match task.kind {
        TaskKind::Kernel => {
            let [grid, block] = [task.size, task.detail].map(format_dimensions);
            let fields = [("grid", Value::Str(&grid)), ("block", Value::Str(&block))];
            define(&KernelId(task.name).name(), WorkKind::Kernel, &fields)
        }
        TaskKind::Copy => define(names::of_copy(task.name as u8), WorkKind::Copy, &[]),
        TaskKind::Memset => define("memset", WorkKind::Memset, &[]),
        TaskKind::Graph => define(&format!("graph {}", work.graph), WorkKind::Kernel, &[]),
    }
}

#[cold]
fn define_queue(work: CudaWork, writer: &mut ThreadWriter) -> QueueId {
    let (name, scope) = streams::describe_device(work.device);
    let definition = QueueDefinition {
        title: &streams::stream_title(work.device, work.stream),
        device: Some(DeviceIdentity { name: &name, scope }),
    };
    writer.define_queue(work.queue_id(), &definition)
}

pub fn write_memory(memory: &CudaMemory, scale: &Scale, writer: &mut ThreadWriter) {
    let (name, scope) = streams::describe_device(memory.device);
    let operation = DeviceMemory {
        call: memory.call,
        address: memory.address,
        bytes: memory.bytes,
        is_release: memory.is_release,
    };
    let device = DeviceIdentity { name: &name, scope };
    writer.memory(scale.wall_time(memory.time), &operation, device);
}
