//! Routes each of CUPTI's callbacks to the module that handles it.

use super::graphs::events::{self, Event};
use super::graphs::{captures, executables, sampling};
use super::messages::{error_name, say_first_failure};
use super::{buffers, calls, flusher, symbols};
use crate::work_recorder::WorkRecorder;
use gpu_annotate_core::backends::runtime::with_runtime_reentrant;
use gpu_annotate_core::fork::is_forked_child;
use gpu_annotate_core::unwind::catch_panic;
use gpu_annotate_sys::cupti::{ApiCall, Buffer, Cupti, Listener, Resource};

/// The recorder as CUPTI's subscriber. `CYCLES` says whether times come from the cycle counter.
pub struct CudaListener<const CYCLES: bool>;

impl<const CYCLES: bool> Listener for CudaListener<CYCLES> {
    #[inline(always)]
    fn entered(call: ApiCall<'_>) {
        calls::entered::<CYCLES>(call);
    }

    #[inline(always)]
    fn returned(call: ApiCall<'_>) {
        calls::returned::<CYCLES>(call);
    }

    fn resource_changed(change: Resource) {
        if is_forked_child() {
            return;
        }
        let call = calls::current();
        match change {
            Resource::KernelsUnloaded => symbols::forget_addresses(),
            Resource::GraphCreated(graph) => captures::graph_created(graph),
            Resource::GraphDestroyed(graph) => events::send(Event::Destroyed { graph }),
            Resource::NodeCreated(node) => {
                if let Some((correlation, role)) = call {
                    if captures::node_created(node, role) {
                        calls::note_without_work(correlation, role);
                    }
                }
            }
            Resource::NodeCopied { node, source } => events::send(Event::NodeCopied {
                node,
                source,
                correlation: call.map_or(0, |(correlation, _)| correlation),
            }),
            Resource::ExecutableCreated { handle, id } => sampling::executable_created(handle, id),
            Resource::ExecutableDestroyed { handle, id } => {
                executables::remove(handle);
                events::send(Event::Destroyed { graph: id });
            }
        }
    }

    fn completed(cupti: &Cupti, buffer: &Buffer<'_>) {
        with_recorder(|recorder| buffers::read(recorder, cupti, buffer));
    }

    fn got_foreign_buffer() {
        say_first_failure(format_args!(
            "some kernels are missing, since CUPTI put them into a buffer of another profiler; \
             turn off the other, such as PyTorch's, or drop `kernels` from GPU_ANNOTATE"
        ));
    }

    fn gave_up(cupti: &Cupti, code: i32) {
        say_first_failure(format_args!(
            "kernels are no longer recorded: CUPTI gave up with {}; \
             use the CUPTI of the driver's CUDA release, and check that profiling is allowed",
            error_name(cupti, code)
        ));
    }
}

/// Runs on the flusher's thread after each flush: counts dropped records, and releases held ones.
pub fn after_flush(cupti: &Cupti, purpose: flusher::Purpose) {
    let dropped = cupti.take_dropped();
    if dropped > 0 {
        with_recorder(|recorder| recorder.lose(dropped, "CUPTI dropped device work"));
        say_first_failure(format_args!(
            "some kernels are missing, since CUPTI had no room for their records; \
             free some memory on the host and the device"
        ));
    }
    let releases_all = purpose == flusher::Purpose::Requested;
    with_recorder(|recorder| buffers::read_graphs(recorder, &[], releases_all));
}

/// Runs `work` inside the library. It must not unwind into CUPTI.
fn with_recorder(work: impl FnOnce(WorkRecorder)) {
    if let Some(recorder) = WorkRecorder::attached().filter(|_| !is_forked_child()) {
        with_runtime_reentrant(|_| catch_panic(|| work(recorder)));
    }
}
