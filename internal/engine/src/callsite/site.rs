//! Call sites, and how their events reach the receivers.
//!
//! The functions that a site calls are `extern "C"` so that they cannot unwind, and the caller
//! needs no landing pad.

#![allow(improper_ctypes_definitions, reason = "only Rust calls these")]

use super::resolve::label_of;
use super::site_state::SiteState;
use crate::arguments::args::Args;
use crate::arguments::buffer::Pool;
use crate::dispatch::receivers::Receivers;
use crate::entry::with_runtime;
use crate::start_up::may_be_active;
use gpu_annotate_core::backends::receiver::{SiteCalls, SlowPath, Target};
use gpu_annotate_core::backends::runtime::Runtime;
use gpu_annotate_core::events::values::Values;
use gpu_annotate_core::fork::fork_generation;
use gpu_annotate_core::labels::label::Label;
use gpu_annotate_core::lock::Lock;
use gpu_annotate_core::pause::{self, Follower, RecordingState};
use gpu_annotate_core::sync::slot::Slot;
use gpu_annotate_core::thread::{self, NO_GENERATION, ThreadState};
use gpu_annotate_types::meta::Meta;
use std::panic::RefUnwindSafe;

/// The closure that evaluates a site's run-time arguments.
pub type Arguments<'a> = &'a mut dyn FnMut(&mut Args);

/// The static state of one annotation in the source code.
pub struct Site {
    pub(super) state: SiteState<SiteMode>,
    resolved: Slot<Resolved>,
    describe: fn() -> Meta,
}

/// A site's current behaviour. Events call through it, so a pause swaps the mode and costs running
/// sites no extra test.
#[repr(C)]
pub struct SiteMode {
    /// This is the first field, so that a site need not add an offset to reach it.
    pub calls: SiteCalls<Site>,
    /// The fork generation of the receivers. One comparison with the thread's generation then
    /// checks both the mode and the thread.
    generation: u32,
    receivers: Option<&'static Receivers>,
    pub is_silent: bool,
}

/// The initial mode. No thread is ready in its generation, so the next event makes the site choose
/// a real mode.
static UNDECIDED: SiteMode = SiteMode::UNDECIDED;

/// The mode that sends nothing but counts skipped pushes. It serves a pause, and a filtered-out
/// site whose switch is already on.
static SKIPPING: SiteMode = SiteMode::silent(SiteCalls::new(ignore, skip_push, skip_pop));

/// The mode that does nothing at all. It is safe when no push that was sent can still be open.
static IGNORING: SiteMode = SiteMode::silent(SiteCalls::new(ignore, ignore, ignore));

// Receivers do not panic, so none is ever observed in a half-updated state.
impl RefUnwindSafe for SiteMode {}

impl SiteMode {
    const UNDECIDED: Self = {
        extern "C" fn mark(_: &Target, site: &'static Site) {
            site.mark();
        }
        extern "C" fn push(_: &Target, site: &'static Site) {
            site.push();
        }
        extern "C" fn pop(_: &Target, site: &'static Site) {
            site.pop();
        }
        Self {
            calls: SiteCalls::new(mark, push, pop),
            generation: NO_GENERATION,
            receivers: None,
            is_silent: false,
        }
    };

    const fn silent(calls: SiteCalls<Site>) -> Self {
        Self {
            calls,
            is_silent: true,
            ..Self::UNDECIDED
        }
    }

    fn sending(site: &'static Site, receivers: &'static Receivers) -> Self {
        let calls = match receivers.only {
            Some(receiver) => SiteCalls::direct(receiver, receivers.generation, site),
            None => Self::UNDECIDED.calls,
        };
        Self {
            calls,
            generation: receivers.generation,
            receivers: Some(receivers),
            is_silent: false,
        }
    }
}

/// The result of a site's first call.
struct Resolved {
    site: &'static Site,
    /// The site's label, or `None` if the site is filtered out.
    label: Option<&'static Label>,
    sending: Slot<SiteMode>,
}

impl Follower for Site {
    fn state_changed(&self) {
        self.state.forget(&UNDECIDED);
    }
}

impl Site {
    pub const fn new(describe: fn() -> Meta) -> Self {
        Self {
            state: SiteState::new(&UNDECIDED),
            resolved: Slot::empty(),
            describe,
        }
    }

    /// Returns whether the site's current mode sends nothing.
    #[inline(always)]
    pub(super) fn is_silent(&self) -> bool {
        self.state.mode().is_silent
    }

    /// Returns the site's receivers, if this thread may send to them now. Afterwards the site's
    /// switch is settled.
    #[inline(always)]
    pub(super) fn receivers(&'static self, thread: &ThreadState) -> Option<&'static Receivers> {
        let mode = self.state.mode();
        if thread.is_ready_in(mode.generation) {
            mode.receivers
        } else {
            self.decide()
        }
    }

    /// Resolves the site if needed, settles its switch and chooses its mode.
    #[cold]
    #[inline(never)]
    fn decide(&'static self) -> Option<&'static Receivers> {
        let decided = with_runtime(|runtime| {
            let resolved = self.resolved.get().unwrap_or_else(|| self.resolve(runtime));
            if !self.state.settle(resolved.label.is_some()) {
                return None;
            }
            self.state.adopt(|| resolved.mode(runtime)).receivers
        });
        if decided.is_none() {
            // Either no back end is attached, or the thread is inside the library. A site that is
            // first reached from a sink must stay on for the rest of the program.
            self.state.settle(may_be_active());
        }
        decided.flatten()
    }

    fn resolve(&'static self, runtime: &Runtime) -> &'static Resolved {
        static RESOLVING: Lock<()> = Lock::new(());
        let resolve = || {
            pause::follow(self);
            &*Box::leak(Box::new(Resolved {
                site: self,
                label: label_of(runtime, &(self.describe)()),
                sending: Slot::empty(),
            }))
        };
        RESOLVING.with(|()| self.resolved.get_or_set(resolve))
    }

    /// Handles a pop that found no receivers, although its push may have been sent.
    #[cold]
    #[inline(never)]
    extern "C" fn pop_without_receivers(&self) {
        if thread::current().skipped.pop() {
            return;
        }
        let label = self.resolved.get().and_then(|found| found.label);
        match label {
            Some(label) => drop(with_runtime(|runtime| {
                Receivers::of(runtime, label).pop(&thread::current())
            })),
            None => pop_without_label(),
        }
    }

    /// Counts a push that found no receivers, so that its pop is skipped too. If the push switched
    /// the site off, the pop will never be called.
    #[cold]
    fn note_unsent_push(&self) {
        if self.state.may_be_on() {
            thread::current().skipped.push();
        }
    }
}

impl Resolved {
    fn mode(&self, runtime: &Runtime) -> &'static SiteMode {
        match (self.label, RecordingState::of_sites()) {
            (Some(label), RecordingState::Recording) => self.sending_mode(runtime, label),
            (None, _) | (_, RecordingState::Paused) => &SKIPPING,
            (_, RecordingState::PausedOutsideRanges | RecordingState::Standby) => &IGNORING,
        }
    }

    fn sending_mode(&self, runtime: &Runtime, label: &'static Label) -> &'static SiteMode {
        match self.sending.get() {
            Some(mode) if mode.generation == fork_generation() => mode,
            _ => {
                let mode = SiteMode::sending(self.site, Receivers::of(runtime, label));
                let mode = Box::leak(Box::new(mode));
                self.sending.set(mode);
                mode
            }
        }
    }
}

/// Evaluates the arguments outside the library, since they may annotate, and then calls `send`
/// inside it.
#[inline(always)]
pub(super) fn with_values<R>(
    thread: &ThreadState,
    arguments: Arguments<'_>,
    send: impl FnOnce(Values<'_>) -> R,
) -> R {
    let (errno, pool) = (thread.errno(), Pool::of_this_thread());
    let mut buffer = pool.take();
    pool.evaluate(&mut buffer.args, arguments);
    thread.enter();
    let result = send(buffer.values());
    pool.give_back(buffer);
    thread.leave_with(errno);
    result
}

/// These functions go through the list of receivers, which works on a thread in any state.
impl SlowPath for Site {
    extern "C" fn mark(&'static self) {
        let thread = thread::current();
        if let Some(receivers) = self.receivers(&thread) {
            thread.inside(|| receivers.mark(&thread, Values::NONE));
        }
    }

    extern "C" fn push(&'static self) {
        let thread = thread::current();
        match self.receivers(&thread) {
            Some(receivers) => thread.inside(|| receivers.push(&thread, Values::NONE)),
            None => self.note_unsent_push(),
        }
    }

    extern "C" fn pop(&'static self) {
        let thread = thread::current();
        match self.receivers(&thread) {
            Some(receivers) => thread.inside(|| receivers.pop(&thread)),
            None => self.pop_without_receivers(),
        }
    }
}

extern "C" fn skip_push(_: &Target, _: &Site) {
    thread::current().skipped.push();
}

extern "C" fn skip_pop(_: &Target, _: &Site) {
    if !thread::current().skipped.pop() {
        pop_without_label();
    }
}

/// Closes a range that was pushed before the current pause. It does not wait for the device, since
/// nothing is being recorded.
#[cold]
#[inline(never)]
extern "C" fn pop_without_label() {
    with_runtime(|runtime| {
        for backend in &runtime.backends {
            backend.pop_without_label();
        }
    });
}

extern "C" fn ignore(_: &Target, _: &Site) {}
