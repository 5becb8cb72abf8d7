//! Turns CUPTI's buffers into the recorder's records, on CUPTI's worker thread or on the flusher.

use super::clock::{Clock, Reading};
use super::graphs::reader::GraphReader;
use super::graphs::sampling::{self, Stage};
use super::messages::say_first_failure;
use super::{flusher, launches, symbols};
use crate::lifecycle::process::{Process, sessions_begun};
use crate::os;
use crate::records::loss;
use crate::section::SignalSafeSection;
use crate::sessions::cuda::records::{
    CudaMemory, CudaWork, Task, TaskKind, launch_id, pack_dimensions,
};
use crate::work_recorder::WorkRecorder;
use gpu_annotate_core::lock::Lock;
use gpu_annotate_sys::cupti::{Activity, Buffer, Cupti, Memory, Record, Work};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const NO_NODES_NOTE: &str = "CUPTI gave no nodes after the switch to whole graphs, so captured \
    ranges keep the proportions of the first replays. Add `nodes` to GPU_ANNOTATE to trace them all.";

static CLOCK: Lock<Option<Clock>> = Lock::new(None);
/// No launching thread takes this lock, and no function of CUPTI is called under it.
static GRAPHS: Lock<Option<GraphReader>> = Lock::new(None);

/// Compares CUPTI's clock with ours, and returns the updated conversion.
pub fn follow_clock(cupti: &Cupti) -> Clock {
    let reading = Reading::of(cupti);
    CLOCK.with(|clock| {
        let clock = clock.get_or_insert_default();
        clock.follow(reading);
        *clock
    })
}

/// Records the contents of a buffer. The thread must be inside the library.
pub fn read(recorder: WorkRecorder, cupti: &Cupti, buffer: &Buffer<'_>) {
    if !loss::has_memory_to_spare() {
        let mut count = 0;
        buffer.each_record(|_| count += 1);
        return loss::lose(count);
    }
    let clock = follow_clock(cupti);
    let mut of_graphs = Vec::new();
    let is_whole = buffer.each_record(
        #[inline(always)]
        |record| match record {
            Record::Work(work) => {
                let is_wanted =
                    launches::settle(work.correlation) && !(work.end == 0 && flusher::is_forcing());
                if work.graph != 0 {
                    of_graphs.push((convert(&work, &clock), is_wanted));
                } else if is_wanted {
                    convert(&work, &clock).encode(
                        #[inline(always)]
                        |record| recorder.write(record),
                    );
                }
            }
            Record::Memory(memory) => record_memory(recorder, &memory, &clock),
        },
    );
    if !of_graphs.is_empty() {
        read_graphs(recorder, &of_graphs, false);
    }
    if !is_whole {
        recorder.lose(1, "or more, in a buffer that CUPTI could not read");
        say_first_failure(format_args!(
            "some kernels are missing, since a buffer of CUPTI's could not be read to its end; \
             wait for the device before the program ends"
        ));
    }
}

/// Records these records of graphs, and the earlier ones that need not be held back any longer. With
/// `releases_all`, nothing is held back. The thread must be inside the library.
pub fn read_graphs(recorder: WorkRecorder, records: &[(CudaWork, bool)], releases_all: bool) {
    let now = os::monotonic_ns();
    GRAPHS.with(|graphs| {
        let graphs = graphs.get_or_insert_default();
        let mut ready = Vec::with_capacity(records.len());
        graphs.catch_up(now);
        graphs.read(records, now, &mut ready);
        graphs.settle(if releases_all { u64::MAX } else { now }, &mut ready);
        if ready.is_empty() {
            return;
        }
        if std::mem::take(&mut graphs.has_new_capture) {
            // Sessions must hear where a node was captured before they hear that it ran.
            let _section = SignalSafeSection::enter();
            Process::running().inspect(|process| process.drain());
        }
        // This happens under the lock, so that a flush which finds nothing held has missed nothing.
        for work in &ready {
            launches::settle(work.correlation);
            work.encode(
                #[inline(always)]
                |record| recorder.write(record),
            );
        }
        note_missing_nodes(recorder);
    });
}

/// Tells each session once if CUPTI no longer gives nodes.
fn note_missing_nodes(recorder: WorkRecorder) {
    static NOTED_AT: AtomicU32 = AtomicU32::new(u32::MAX);
    let sessions = sessions_begun();
    if sampling::stage() == Stage::WholeOnly && NOTED_AT.swap(sessions, Relaxed) != sessions {
        recorder.note(NO_NODES_NOTE);
    }
}

#[inline(always)]
fn convert(work: &Work<'_>, clock: &Clock) -> CudaWork {
    let task = match work.activity {
        Activity::Kernel {
            symbol,
            grid,
            block,
        } => {
            let (grid, block) = (pack_dimensions(grid), pack_dimensions(block));
            Task::new(TaskKind::Kernel, symbols::kernel_id(symbol).0, grid, block)
        }
        Activity::Copy {
            direction,
            bytes,
            is_pageable,
        } => Task::new(TaskKind::Copy, direction.into(), bytes, is_pageable.into()),
        Activity::Memset { bytes } => Task::new(TaskKind::Memset, 0, bytes, 0),
        Activity::Graph => Task::GRAPH,
    };
    CudaWork {
        task,
        correlation: work.correlation,
        device: work.device as u8,
        context: work.context,
        stream: work.stream,
        times: convert_times(work.start, work.end, clock),
        graph: work.graph,
        node: work.node,
    }
}

/// Operations in a pause are recorded too, without their call, so that the device's total stays true.
fn record_memory(recorder: WorkRecorder, memory: &Memory, clock: &Clock) {
    let Some((time, _)) = convert_times(memory.time, memory.time, clock) else {
        return recorder.lose(1, "CUPTI gave an allocation no time");
    };
    let has_call = launches::settle(memory.correlation);
    let memory = CudaMemory {
        call: if has_call {
            launch_id(memory.correlation)
        } else {
            0
        },
        time,
        device: memory.device as u8,
        address: memory.address,
        bytes: memory.bytes,
        is_release: memory.is_release,
    };
    memory.encode(|record| recorder.write(record));
}

#[inline(always)]
fn convert_times(start: u64, end: u64, clock: &Clock) -> Option<(u64, u64)> {
    #[cold]
    fn say_outside_run() {
        say_first_failure(format_args!(
            "some kernels are missing, since CUPTI gave them times outside the run; \
             turn off other profilers, which may have changed its clock"
        ));
    }
    if start == 0 || end < start {
        return None;
    }
    let times = clock.convert(start, end);
    if times.is_none() {
        say_outside_run();
    }
    times
}
