//! The wait for the device before a `sync` range ends.

use super::receivers::Receivers;
use super::stream_table;
use gpu_annotate_core::backends::runtime::Runtime;
use gpu_annotate_core::events::values::Values;
use gpu_annotate_core::labels::domain::DomainEntry;
use gpu_annotate_core::labels::label::Label;
use gpu_annotate_core::message::MessageOnce;
use gpu_annotate_core::text::{CleanStr, CleanString};
use gpu_annotate_core::thread;
use gpu_annotate_sys::{Failure, cuda, hip};
use gpu_annotate_types::stream::Vendor;

/// What to wait for on a thread that has not used the device itself.
#[derive(Clone, Copy, PartialEq)]
pub enum Wait {
    /// Wait for nothing, as the thread launched nothing. `GPU_ANNOTATE_SYNC` would otherwise stall
    /// every CPU thread.
    OwnContext,
    /// Wait for every context that can be reached: another thread may have launched the work.
    AnyContext,
}

/// A function that runs a wait inside a range named "device sync".
type InRange<'a> = &'a dyn Fn(&dyn Fn() -> Result<(), Failure>);

/// The ids of the streams that an ending range is known to use: its own, and the thread's current one.
#[derive(Clone, Copy)]
struct KnownStreams([Option<u64>; 2]);

impl KnownStreams {
    /// Returns the handles of those streams that are still live and belong to this vendor. The
    /// built-in streams are left out: they are blocking, so the legacy stream reports their captures.
    fn handles(self, vendor: Vendor) -> impl Iterator<Item = usize> {
        self.0.into_iter().flatten().filter_map(move |id| {
            let (owner, handle) = stream_table::with_entry(id, |it| (it.vendor, it.handle))?;
            (owner == Some(vendor)).then_some(handle)
        })
    }
}

/// Waits for whichever runtime the program has started. `stream` is the id of the range's stream.
///
/// It skips the wait during any graph capture that it can detect. A wait would invalidate the
/// capture, and captured work does not run anyway.
#[cold]
pub fn wait(runtime: &Runtime, domain: &'static DomainEntry, wait: Wait, stream: Option<u64>) {
    let in_range: InRange<'_> = &|synchronize| within_range(runtime, domain, synchronize);
    let streams = KnownStreams([stream, thread::current().stream.get()]);
    if let Some(driver) = cuda::Driver::started() {
        wait_for_cuda(driver, wait, streams, in_range);
    }
    if let Some(hip) = hip::Runtime::started() {
        wait_for_hip(hip, wait, streams, in_range);
    }
}

fn wait_for_cuda(driver: &cuda::Driver, wait: Wait, streams: KnownStreams, in_range: InRange<'_>) {
    let wait_for_current_context = || {
        let is_capturing = cuda::graph_captures::any_in_progress()
            || streams
                .handles(Vendor::Cuda)
                .any(|it| driver.is_capturing(it))
            || driver.is_capturing(cuda::LEGACY_STREAM);
        if !is_capturing {
            in_range(&|| driver.synchronize());
        }
    };
    if driver.has_context() {
        wait_for_current_context();
    } else if wait == Wait::AnyContext {
        driver.each_active_context(wait_for_current_context);
    }
}

fn wait_for_hip(hip: &hip::Runtime, wait: Wait, streams: KnownStreams, in_range: InRange<'_>) {
    if wait == Wait::OwnContext && !hip::may_be_used_by_this_thread() {
        return;
    }
    if let Some(code) = hip.unread_error() {
        static SKIPPED: MessageOnce = MessageOnce::new();
        SKIPPED.say(format_args!(
            "`sync` was skipped, since it could erase HIP's error {code} before the program reads it with hipGetLastError (reported once)"
        ));
        return;
    }
    let mut handles = streams.handles(Vendor::Hip).chain([hip::NULL_STREAM]);
    if !handles.any(|stream| hip.is_capturing(stream)) {
        in_range(&|| hip.synchronize());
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
        static FAILED: MessageOnce = MessageOnce::new();
        FAILED.say(format_args!(
            "`sync` failed: {call} returned error {code}; earlier device work failed, or a graph is being captured (reported once)"
        ));
    }
}
