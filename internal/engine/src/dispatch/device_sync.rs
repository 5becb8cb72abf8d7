//! Waiting for the device before a range ends.

use super::receivers::Receivers;
use gpu_annotate_core::backends::runtime::Runtime;
use gpu_annotate_core::events::text::{CleanStr, CleanString};
use gpu_annotate_core::events::values::Values;
use gpu_annotate_core::labels::domain::DomainEntry;
use gpu_annotate_core::labels::label::Label;
use gpu_annotate_core::message::SaidOnce;
use gpu_annotate_core::thread;
use gpu_annotate_sys::{Failure, cuda, hip};

/// What a thread waits for if it has not used the device itself.
#[derive(Clone, Copy, PartialEq)]
pub enum Wait {
    /// Nothing, as it launched nothing. `GPU_ANNOTATE_SYNC` would otherwise stall every CPU thread.
    OwnContext,
    /// All that can be reached: the work may have been launched on another thread.
    AnyContext,
}

/// Runs a wait inside a range "device sync".
type Shown<'a> = &'a dyn Fn(&dyn Fn() -> Result<(), Failure>);

/// Waits for whichever runtime the program has started. During a graph capture it does not: that
/// would invalidate the capture, and nothing runs in one.
#[cold]
pub fn wait(runtime: &Runtime, domain: &'static DomainEntry, wait: Wait) {
    let shown: Shown<'_> = &|synchronize| within_range(runtime, domain, synchronize);
    if let Some(driver) = cuda::Driver::started() {
        wait_for_cuda(driver, wait, shown);
    }
    if let Some(hip) = hip::Runtime::started() {
        wait_for_hip(hip, wait, shown);
    }
}

fn wait_for_cuda(driver: &cuda::Driver, wait: Wait, shown: Shown<'_>) {
    let wait_for_current_context = || {
        if !driver.is_capturing() {
            shown(&|| driver.synchronize());
        }
    };
    if driver.has_context() {
        wait_for_current_context();
    } else if wait == Wait::AnyContext {
        driver.each_active_context(wait_for_current_context);
    }
}

fn wait_for_hip(hip: &hip::Runtime, wait: Wait, shown: Shown<'_>) {
    if wait == Wait::OwnContext && !hip::may_be_used_by_this_thread() {
        return;
    }
    if let Some(code) = hip.unread_error() {
        static SKIPPED: SaidOnce = SaidOnce::new();
        SKIPPED.say(format_args!(
            "`sync` was skipped, since it could erase HIP's error {code} before the program reads it with hipGetLastError (reported once)"
        ));
    } else if !hip.is_capturing() {
        shown(&|| hip.synchronize());
    }
}

fn within_range(
    runtime: &Runtime,
    domain: &'static DomainEntry,
    synchronize: &dyn Fn() -> Result<(), Failure>,
) {
    let name = CleanString::of("device sync");
    let label = Label::shared(domain, name.get(), CleanStr::EMPTY);
    let receivers = &Receivers::of(runtime, label).all;
    for receiver in receivers {
        thread::with(|thread| receiver.push(thread, Values::NONE));
    }
    let result = synchronize();
    for receiver in receivers {
        thread::with(|thread| receiver.pop(thread));
    }
    if let Err(Failure { call, code }) = result {
        static FAILED: SaidOnce = SaidOnce::new();
        FAILED.say(format_args!(
            "`sync` failed: {call} returned error {code}; earlier device work failed, or a graph is being captured (reported once)"
        ));
    }
}
