//! Switches CUPTI between tracing a graph's nodes and timing it whole, on the program's threads.
//!
//! Tracing nodes costs the host about 1 µs for each, which can make a busy GPU look a third idle.
//!
//! CUPTI 13.0 crashes if it has to time an executable whole that was instantiated while it was tracing
//! nodes, or nothing. So each instantiation is made with whole graphs switched on, and only such
//! executables are listed in [`executables`]. The first use of any other ends sampling for good.

use super::events::{self, Event};
use super::executables::{self, Executable};
use super::gate;
use crate::lifecycle::process::sessions_begun;
use crate::os;
use gpu_annotate_core::pause::RecordingState;
use gpu_annotate_core::stored_enum;
use gpu_annotate_sys::cuda::graph_captures;
use gpu_annotate_sys::cupti::{ApiCall, Function, RELEASE_13, Role, Subscription};
use std::cell::Cell;
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};

stored_enum! {
    /// The state of sampling in this process. It only moves forward through these stages.
    pub enum Stage {
        /// Sampling is not used, and every node is traced.
        Off,
        /// It is not yet known whether CUPTI gives nodes again after a whole replay.
        Unconfirmed,
        /// Nodes have come back.
        Confirmed,
        /// Nodes did not come back, so all further replays are timed whole.
        WholeOnly,
        /// An executable cannot be timed whole, so all further replays are traced by node.
        Stopped,
    }
}

static STAGE: AtomicU8 = AtomicU8::new(Stage::Off as u8);

thread_local! {
    /// The function for which this thread has entered the gate.
    static INSIDE: Cell<Option<Function>> = const { Cell::new(None) };
}

#[inline]
pub fn stage() -> Stage {
    Stage::from_byte(STAGE.load(SeqCst)).unwrap_or(Stage::Off)
}

/// Moves on to `stage`, unless sampling is past it.
pub fn advance_to(stage: Stage) {
    STAGE.fetch_max(stage as u8, SeqCst);
}

/// Turns sampling on, if this release of CUPTI allows it. Before 13, some whole replays get no times.
pub fn start(subscription: &Subscription) {
    let version = subscription.cupti().version();
    if version.is_ok_and(|version| version >= RELEASE_13) {
        advance_to(Stage::Unconfirmed);
    }
}

/// Handles the entry of a driver function that creates, changes or launches an executable graph.
#[inline(never)]
pub fn entered(call: ApiCall<'_>) {
    let is_needed = stage() != Stage::Off && INSIDE.get().is_none();
    let Some(cupti) = Subscription::get().filter(|_| is_needed) else {
        return;
    };
    INSIDE.set(Some(call.function()));
    gate::enter();
    let role = call.function().role();
    if role == Role::Instantiate {
        if stage() != Stage::Stopped && !cupti.times_whole_graphs() {
            gate::switch_when_alone(|| switch(cupti, true));
        }
        return;
    }
    let executable = executables::find(call.executable());
    if executable.is_none() || stage() == Stage::Stopped {
        stop(cupti);
    }
    if let Some(executable) = executable.filter(|_| role == Role::GraphLaunch) {
        before_launch(cupti, executable, call.correlation());
    }
}

/// Handles the return of a function whose entry went to [`entered`].
#[inline(never)]
pub fn returned(function: Function) {
    if INSIDE.get() == Some(function) {
        INSIDE.set(None);
        gate::leave();
    }
}

pub fn executable_created(handle: usize, id: u32) {
    executables::remove(handle);
    let is_prepared = Subscription::get().is_some_and(Subscription::times_whole_graphs);
    if is_prepared && INSIDE.get().is_some() {
        executables::add(handle, id);
    }
}

/// Notes that a graph launch gets no records, because it has failed or gone into a capture.
pub fn note_without_work(correlation: u32) {
    if stage() == Stage::Unconfirmed {
        events::send(Event::LaunchedNothing { correlation });
    }
}

#[inline]
fn before_launch(cupti: &Subscription, executable: &Executable, correlation: u32) {
    let wants_whole = match (stage(), RecordingState::of_recorder()) {
        // In standby CUPTI soon stops tracing nodes, but it would go on timing graphs whole.
        (Stage::Stopped, _) | (_, RecordingState::Standby) => false,
        // The launch may be going into the capture, where it is no replay.
        _ if graph_captures::any_in_progress() => cupti.times_whole_graphs(),
        (Stage::WholeOnly, _) => true,
        (_, RecordingState::Recording) => !executable.count_replay(sessions_begun()),
        _ => true,
    };
    if wants_whole != cupti.times_whole_graphs() {
        // A launch does not wait for other threads' calls. It is then traced as they are.
        gate::switch_if_alone(|| switch(cupti, wants_whole));
    }

    let (graph, is_by_node) = (executable.id(), !cupti.times_whole_graphs());
    let was_by_node = executable.note_replay(is_by_node);
    if was_by_node && !is_by_node {
        events::send(Event::SwitchedToWhole { graph, correlation });
    } else if is_by_node && is_test_of_nodes(executable) {
        let time = os::monotonic_ns();
        events::send(Event::NodesRequested {
            graph,
            correlation,
            time,
        });
    }
}

/// Returns whether a replay by node will show if CUPTI gives nodes again.
fn is_test_of_nodes(executable: &Executable) -> bool {
    stage() == Stage::Unconfirmed
        && executable.was_ever_whole()
        && RecordingState::of_recorder() == RecordingState::Recording
}

/// Makes CUPTI trace nodes from now on.
#[cold]
fn stop(cupti: &Subscription) {
    advance_to(Stage::Stopped);
    if cupti.times_whole_graphs() && !gate::switch_when_alone(|| switch(cupti, false)) {
        // Disturbing a call that is stuck is better than the certain crash of this one.
        switch(cupti, false);
    }
}

#[cold]
fn switch(cupti: &Subscription, to_whole: bool) {
    if cupti
        .set_whole_graphs(to_whole && stage() != Stage::Stopped)
        .is_err()
    {
        advance_to(if to_whole {
            Stage::Stopped
        } else {
            Stage::WholeOnly
        });
    }
}
