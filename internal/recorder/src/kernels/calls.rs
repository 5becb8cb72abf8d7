//! What runs on the program's thread at the entry and the return of each observed CUDA call.
//!
//! The usual path writes two short records into the thread's ring, with no lock and no allocation.
//! The decoder pairs them, and decides whether the call was a launch, a wait or a failure.

use super::graphs::{captures, sampling};
use super::messages::say_forked;
use super::{flusher, launches, stream_names, symbols};
use crate::lifecycle::this_thread;
use crate::options::Options;
use crate::records::clock::Source;
use crate::records::record::{Kind, NewRecord};
use crate::sessions::cuda::names::KernelId;
use crate::sessions::cuda::records::CallSignature;
use crate::work_recorder::WorkRecorder;
use gpu_annotate_core::backends::runtime::with_runtime_reentrant;
use gpu_annotate_core::fork::is_forked_child;
use gpu_annotate_core::thread::{self, local::Local};
use gpu_annotate_sys::cuda::graph_captures;
use gpu_annotate_sys::cupti::{ApiCall, Function, Role, abi};
use gpu_annotate_trace::Expects;
use std::cell::Cell;

/// The outermost observed call that a thread is in. A call of CUDA's runtime has the driver's calls
/// nested in it, under the same correlation id, and those get no records of their own.
struct OpenCall {
    /// The call's id, or 0 while the thread is in none.
    correlation: Cell<u32>,
    function: Cell<Function>,
    is_recorded: Cell<bool>,
}

thread_local! {
    static OPEN_CALL: OpenCall = const {
        OpenCall {
            correlation: Cell::new(0),
            function: Cell::new(Function::NONE),
            is_recorded: Cell::new(false),
        }
    };
}

/// Returns the correlation id and the role of the observed call that this thread is in.
pub fn current() -> Option<(u32, Role)> {
    let open = Local::of(&OPEN_CALL);
    let correlation = open.correlation.get();
    (correlation != 0).then(|| (correlation, open.function.get().role()))
}

/// Handles a call's entry. `CYCLES` says whether times come from the cycle counter. It is a constant
/// because the other clock is a function call, around which registers would have to be saved.
#[inline(always)]
pub fn entered<const CYCLES: bool>(call: ApiCall<'_>) {
    let open = Local::of(&OPEN_CALL);
    if open.correlation.get() != call.correlation() {
        if is_forked_child() {
            return say_forked();
        }
        open.correlation.set(call.correlation());
        open.function.set(call.function());
        let is_recorded = WorkRecorder::is_recording() && record_entry::<CYCLES>(call);
        open.is_recorded.set(is_recorded);
        if !is_recorded {
            launches::note_left_out(call.correlation());
        }
    }
    if call.function().concerns_graphs() {
        enter_graph_call(call);
    }
}

/// Handles a call's return. `CYCLES` is as for [`entered`].
#[inline(always)]
pub fn returned<const CYCLES: bool>(call: ApiCall<'_>) {
    let (open, function) = (Local::of(&OPEN_CALL), call.function());
    if open.function.get() == function {
        open.function.set(Function::NONE);
        open.correlation.set(0);
        if call.result() != 0 {
            leave_failed::<CYCLES>(call);
        } else {
            if open.is_recorded.get() {
                write_short::<CYCLES>(Kind::CudaReturn, 0, 0);
            }
            if !flusher::has_started() && expects(function.role()).is_some() {
                flusher::start();
            }
        }
    }
    if function.concerns_graphs() || stream_names::is_any_waiting() {
        leave_driver_call(call);
    }
}

#[cold]
#[inline(never)]
fn leave_failed<const CYCLES: bool>(call: ApiCall<'_>) {
    // "Not ready" is an answer and no error, and calls from exit handlers often find the driver gone.
    let error = match call.result() {
        abi::NOT_READY | abi::DRIVER_SHUTTING_DOWN => 0,
        code => code as u32,
    };
    if Local::of(&OPEN_CALL).is_recorded.get() {
        write_short::<CYCLES>(Kind::CudaReturn, error, 0);
    }
    note_without_work(call.correlation(), call.function().role());
}

#[inline(never)]
fn enter_graph_call(call: ApiCall<'_>) {
    match call.function().role() {
        _ if !call.function().is_of_driver() || is_forked_child() => {}
        Role::BeginCapture => captures::beginning(),
        Role::EndCapture => {}
        _ => sampling::entered(call),
    }
}

#[inline(never)]
fn leave_driver_call(call: ApiCall<'_>) {
    if !call.function().is_of_driver() || is_forked_child() {
        return;
    }
    stream_names::after_call(call);
    match call.function().role() {
        Role::BeginCapture => captures::begun(call.result()),
        Role::EndCapture => captures::ended(call.result()),
        _ => sampling::returned(call.function()),
    }
}

/// Returns what records a call in this role leads to, or `None` if it never has any.
#[inline(always)]
fn expects(role: Role) -> Option<Expects> {
    match role {
        Role::Launch | Role::GraphLaunch if !graph_captures::any_in_progress() => {
            Some(Expects::OneOrMore)
        }
        Role::Launch | Role::GraphLaunch | Role::Transfer | Role::Allocation => Some(Expects::Any),
        _ => None,
    }
}

/// Returns whether the record was written.
#[inline(always)]
fn record_entry<const CYCLES: bool>(call: ApiCall<'_>) -> bool {
    let expects = expects(call.function().role());
    let kernel = call.symbol().map_or(KernelId::NONE, symbols::kernel_id);
    let signature = CallSignature::new(call.function(), expects, kernel);
    let is_written = write_short::<CYCLES>(Kind::CudaCall, signature.0, call.correlation().into());
    if is_written {
        launches::note_recorded(call.correlation(), expects == Some(Expects::OneOrMore));
    }
    is_written
}

/// Notes that a call gets no records, because it has failed or gone into a capture.
#[cold]
pub fn note_without_work(correlation: u32, role: Role) {
    launches::settle(correlation);
    if role == Role::GraphLaunch {
        sampling::note_without_work(correlation);
    }
}

/// Writes a record without values. Returns false if this thread cannot record now, as when the
/// library itself has caused the call by allocating under a lock.
#[inline(always)]
fn write_short<const CYCLES: bool>(kind: Kind, small: u32, word: u64) -> bool {
    #[cold]
    #[inline(never)]
    fn write_slowly(kind: Kind, small: u32, word: u64) -> bool {
        let record = NewRecord::with_word(kind, small, word);
        let write =
            |options| with_runtime_reentrant(|_| this_thread::write_slowly(options, &record));
        Options::attached().and_then(write).is_some()
    }
    let source = if CYCLES {
        Source::Cycles
    } else {
        Source::System
    };
    let record = NewRecord::with_word(kind, small, word);
    this_thread::try_write(&thread::current(), &record, source) || write_slowly(kind, small, word)
}
