//! A call site, and how its events reach their receivers.
//!
//! The functions that a site calls are `extern "C"` so that they cannot unwind, and the caller needs
//! no landing pad.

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
use gpu_annotate_core::pause::{self, Follower, RecordingState};
use gpu_annotate_core::sync::lock::Lock;
use gpu_annotate_core::sync::slot::Slot;
use gpu_annotate_core::thread::{self, NO_GENERATION, ThreadState};
use gpu_annotate_types::meta::Meta;
use std::panic::RefUnwindSafe;

pub type Arguments<'a> = &'a mut dyn FnMut(&mut Args);

pub struct Site {
    pub(super) state: SiteState<SiteMode>,
    resolved: Slot<Resolved>,
    describe: fn() -> Meta,
}

/// What a site does for now. A range calls through it, so that a pause costs the others no test.
#[repr(C)]
pub struct SiteMode {
    /// It is first, so that a site need not work out its address.
    pub calls: SiteCalls<Site>,
    /// That of the receivers, so that one comparison tells whether mode and thread are both ready.
    generation: u32,
    receivers: Option<&'static Receivers>,
    pub is_silent: bool,
}

/// Finds no thread ready, and so makes the site look for a better mode.
static UNDECIDED: SiteMode = SiteMode::UNDECIDED;

/// For a pause, and for a site that is filtered out but could not be switched off.
static SKIPPING: SiteMode = SiteMode::silent(SiteCalls::new(ignore, skip_push, skip_pop));

/// For when no pop could be mistaken for that of a push which was sent.
static IGNORING: SiteMode = SiteMode::silent(SiteCalls::new(ignore, ignore, ignore));

// Receivers do not panic, so none is ever seen half-changed.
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

/// What was found at a site's first call.
struct Resolved {
    site: &'static Site,
    /// `None` if the site is filtered out.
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

    /// Whether the site sends nothing for now.
    #[inline(always)]
    pub(super) fn is_silent(&self) -> bool {
        self.state.mode().is_silent
    }

    /// The site's receivers, if this thread may send to them now. The switch is settled afterwards.
    #[inline(always)]
    pub(super) fn receivers(&'static self, thread: &ThreadState) -> Option<&'static Receivers> {
        let mode = self.state.mode();
        if thread.is_ready_in(mode.generation) {
            mode.receivers
        } else {
            self.decide()
        }
    }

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
            // Nobody listens, or the thread is inside the library. A site that a sink meets first
            // must stay on for the program.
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

    /// For a pop that found no receivers, though its push may have.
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

    /// For a push that found no receivers. A site that it switched off will not be asked for its pop.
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

/// Evaluates the arguments outside the library, since they may annotate, and sends inside it.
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

/// Through the list of receivers, which works on any thread.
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

/// Such a push came before the pause, and has nothing to wait for in one.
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
