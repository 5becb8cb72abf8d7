//! Stream captures: when each began, and which launches went into one.

use super::events::{self, Event};
use crate::lifecycle::process::Process;
use crate::os;
use crate::records::record::{Kind, NewRecord};
use crate::section::SignalSafeSection;
use crate::sessions::cuda::captured_ranges;
use crate::work_recorder::WorkRecorder;
use gpu_annotate_core::backends::runtime::with_runtime_reentrant;
use gpu_annotate_core::lock::Lock;
use gpu_annotate_sys::cuda::graph_captures;
use gpu_annotate_sys::cupti::{Role, abi};
use std::cell::Cell;
use std::collections::VecDeque;

/// How many of the latest captures are remembered. Programs rarely have more than a few in progress.
const REMEMBERED: usize = 256;

/// A capture's graph and its begin, on the clock of `os::monotonic_ns`.
#[derive(Clone, Copy)]
struct Capture {
    /// `None` for a capture into a graph that existed before.
    graph: Option<u32>,
    began: u64,
}

/// The latest captures, oldest first.
static CAPTURES: Lock<VecDeque<Capture>> = Lock::new(VecDeque::new());

thread_local! {
    /// The capture that this thread's current call is beginning.
    static BEGINNING: Cell<Option<Capture>> = const { Cell::new(None) };
}

/// Handles the entry of `cuStreamBeginCapture`.
#[cold]
pub fn beginning() {
    graph_captures::note_begun();
    let (graph, began) = (None, os::monotonic_ns());
    BEGINNING.set(Some(Capture { graph, began }));
}

/// Handles the creation of a graph, which belongs to a capture if this thread is beginning one.
pub fn graph_created(id: u32) {
    let graph = Some(id);
    BEGINNING.set(BEGINNING.get().map(|capture| Capture { graph, ..capture }));
}

/// Handles the return of `cuStreamBeginCapture`.
#[cold]
pub fn begun(result: i32) {
    let Some(mut capture) = BEGINNING.take() else {
        return;
    };
    if result != 0 {
        return graph_captures::note_ended();
    }
    // The middle of the call is safest: ranges are timed by another clock, which agrees only closely.
    capture.began += os::monotonic_ns().saturating_sub(capture.began) / 2;
    CAPTURES.try_with(|captures| {
        if captures.len() == REMEMBERED {
            captures.pop_front();
        }
        captures.push_back(capture);
    });
    follow_ranges_while_capturing();
}

/// Handles the return of `cuStreamEndCapture`.
#[cold]
pub fn ended(result: i32) {
    if matches!(result, 0 | abi::CAPTURE_INVALIDATED | abi::CAPTURE_UNJOINED) {
        captured_ranges::note_capture_ending();
        graph_captures::note_ended();
        events::send(Event::CaptureEnded);
        follow_ranges_while_capturing();
    }
}

/// Makes annotations reach the recorder for as long as any capture is in progress.
fn follow_ranges_while_capturing() {
    with_runtime_reentrant(|_| {
        let _section = SignalSafeSection::enter();
        Process::running()?.change(|registry| {
            registry.is_capturing_graph = graph_captures::any_in_progress();
        })
    });
}

/// Handles the creation of a node inside a call that has this role. Returns whether that means that the
/// call went into a capture. Instantiating and cloning create nodes too.
pub fn node_created(node: u64, role: Role) -> bool {
    let is_captured = match role {
        Role::Launch | Role::Transfer => true,
        Role::GraphLaunch | Role::Allocation => graph_captures::any_in_progress(),
        _ => false,
    };
    if is_captured {
        let record = NewRecord {
            more_words: &[capture_began((node >> 32) as u32)],
            ..NewRecord::with_word(Kind::Captured, 0, node)
        };
        with_runtime_reentrant(|_| WorkRecorder::attached().map(|to| to.write(&record)));
    }
    is_captured
}

/// Returns when the capture into this graph began, or 0 if that was before the recorder attached.
fn capture_began(graph: u32) -> u64 {
    let found = CAPTURES.try_with(|captures| {
        let latest_of = |graph| captures.iter().rfind(|capture| capture.graph == graph);
        let capture = latest_of(Some(graph)).or_else(|| latest_of(None))?;
        Some(capture.began)
    });
    found.flatten().unwrap_or(0)
}
