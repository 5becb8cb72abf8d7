//! What runs on the program's thread at the entry and the return of each observed CUDA call.
//!
//! The usual path writes two short records into the thread's ring, with no lock and no allocation.
//! The decoder pairs them, and decides whether the call was a launch, a wait or a failure.

use super::graphs::{captures, sampling};
use super::messages::say_forked;
use super::{flusher, launches, stream_names, symbols};
use crate::lifecycle::this_thread;
use crate::options::Options;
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
#[derive(Clone, Copy)]
pub struct OpenCall {
    pub function: Function,
    pub correlation: u32,
    is_recorded: bool,
}

thread_local!(static OPEN_CALL: Cell<Option<OpenCall>> = const { Cell::new(None) });

/// Returns the observed call that this thread is in.
pub fn current() -> Option<OpenCall> {
    OPEN_CALL.get()
}

#[inline(always)]
pub fn entered(call: ApiCall<'_>) {
    if is_forked_child() {
        return say_forked();
    }
    let (function, correlation) = (call.function(), call.correlation());
    let (open, role) = (Local::of(&OPEN_CALL), function.role());
    let is_nested = |outer: OpenCall| outer.correlation == correlation;
    if !open.get().is_some_and(is_nested) {
        let is_recorded = WorkRecorder::is_recording() && record_entry(call, role);
        if !is_recorded {
            launches::note_left_out(correlation);
        }
        open.set(Some(OpenCall {
            function,
            correlation,
            is_recorded,
        }));
    }
    match role {
        Role::GraphLaunch | Role::GraphUpdate | Role::Instantiate if function.is_of_driver() => {
            sampling::entered(call)
        }
        Role::BeginCapture if function.is_of_driver() => captures::beginning(),
        _ => {}
    }
}

#[inline(always)]
pub fn returned(call: ApiCall<'_>) {
    if is_forked_child() {
        return;
    }
    let function = call.function();
    let (open, role) = (Local::of(&OPEN_CALL), function.role());
    let is_this = |open: &OpenCall| open.function == function;
    if let Some(outermost) = open.get().filter(is_this) {
        open.set(None);
        let result = call.result();
        if outermost.is_recorded {
            write_short(Kind::CudaReturn, error_code(result), 0);
        }
        if result != 0 {
            note_without_work(outermost.correlation, role);
        } else if expects(role).is_some() {
            flusher::start();
        }
    }
    stream_names::after_call(call);
    match role {
        Role::GraphLaunch | Role::GraphUpdate | Role::Instantiate => sampling::returned(function),
        Role::BeginCapture if function.is_of_driver() => captures::begun(call.result()),
        Role::EndCapture if function.is_of_driver() => captures::ended(call.result()),
        _ => {}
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
fn record_entry(call: ApiCall<'_>, role: Role) -> bool {
    let expects = expects(role);
    let kernel = call.symbol().map_or(KernelId::NONE, symbols::kernel_id);
    let signature = CallSignature::new(call.function(), expects, kernel);
    let is_written = write_short(Kind::CudaCall, signature.0, call.correlation().into());
    if is_written {
        launches::note_recorded(call.correlation(), expects == Some(Expects::OneOrMore));
    }
    is_written
}

/// Returns the code to report for a call's result. "Not ready" is an answer and no error, and calls
/// from exit handlers routinely find the driver gone.
#[inline(always)]
fn error_code(result: i32) -> u32 {
    match result {
        abi::NOT_READY | abi::DRIVER_SHUTTING_DOWN => 0,
        code => code as u32,
    }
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
fn write_short(kind: Kind, small: u32, word: u64) -> bool {
    #[cold]
    #[inline(never)]
    fn write_slowly(options: &'static Options, kind: Kind, small: u32, word: u64) -> bool {
        let record = NewRecord::with_word(kind, small, word);
        with_runtime_reentrant(|_| this_thread::write_slowly(options, &record)).is_some()
    }
    let Some(options) = Options::attached() else {
        return false;
    };
    let record = NewRecord::with_word(kind, small, word);
    this_thread::try_write(&thread::current(), &record, options.source)
        || write_slowly(options, kind, small, word)
}
