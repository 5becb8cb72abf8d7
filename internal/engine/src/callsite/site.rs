//! A call site, and the way of its events to their route.
//!
//! The functions that a site calls are `extern "C"` so that they cannot unwind, and the caller needs
//! no landing pad.

#![allow(improper_ctypes_definitions, reason = "only Rust calls these")]

use super::resolve::label_of;
use super::site_state::{Decision, SiteState};
use crate::arguments::args::Args;
use crate::arguments::buffer::Pool;
use crate::dispatch::receivers::Route;
use crate::entry::attend;
use crate::start_up::may_be_active;
use gpu_annotate_core::backends::receiver::{Detour, Target, Way};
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
    pub(super) state: SiteState<Plan>,
    resolved: Slot<Resolved>,
    describe: fn() -> Meta,
}

/// What a site does for now. A range calls through it, so that a pause costs the others no test.
#[repr(C)]
pub struct Plan {
    /// It is first, so that a site need not work out its address.
    pub way: Way<Site>,
    /// That of the route, so that one comparison tells whether plan and thread are both ready.
    generation: u32,
    route: Option<&'static Route>,
    pub is_silent: bool,
}

/// Finds no thread ready, and so makes the site look for a better plan.
static UNDECIDED: Plan = Plan::UNDECIDED;

/// For a pause, and for a site that is filtered out but could not be switched off.
static SKIPPING: Plan = Plan::silent(Way::new(ignore, skip_push, skip_pop));

/// For when no pop could be mistaken for that of a push which was sent.
static IGNORING: Plan = Plan::silent(Way::new(ignore, ignore, ignore));

// Receivers do not panic, so none is ever seen half-changed.
impl RefUnwindSafe for Plan {}

impl Plan {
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
            way: Way::new(mark, push, pop),
            generation: NO_GENERATION,
            route: None,
            is_silent: false,
        }
    };

    const fn silent(way: Way<Site>) -> Self {
        Self {
            way,
            is_silent: true,
            ..Self::UNDECIDED
        }
    }

    fn sending(site: &'static Site, route: &'static Route) -> Self {
        let way = match route.only {
            Some(receiver) => Way::shortcut(receiver, route.generation, site),
            None => Self::UNDECIDED.way,
        };
        Self {
            way,
            generation: route.generation,
            route: Some(route),
            is_silent: false,
        }
    }
}

/// What was found at a site's first call.
struct Resolved {
    site: &'static Site,
    /// `None` if the site is filtered out.
    label: Option<&'static Label>,
    sending: Slot<Plan>,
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
        self.state.plan().is_silent
    }

    /// The site's route, if this thread may send to it now. The switch is settled afterwards.
    #[inline(always)]
    pub(super) fn route(&'static self, thread: &ThreadState) -> Option<&'static Route> {
        let plan = self.state.plan();
        if thread.is_ready_in(plan.generation) {
            plan.route
        } else {
            self.decide()
        }
    }

    #[cold]
    #[inline(never)]
    fn decide(&'static self) -> Option<&'static Route> {
        let decided = attend(|runtime| {
            let resolved = self.resolved.get().unwrap_or_else(|| self.resolve(runtime));
            let decision = match resolved.label {
                Some(label) => Decision::Shown(move || match RecordingState::of_sites() {
                    RecordingState::Recording => resolved.sending_plan(runtime, label),
                    RecordingState::Paused => &SKIPPING,
                    RecordingState::PausedOutsideRanges | RecordingState::Standby => &IGNORING,
                }),
                None => Decision::Hidden,
            };
            self.state.decide(decision, &SKIPPING)
        });
        let plan = decided.unwrap_or_else(|| {
            let may_be_on = may_be_active();
            let unknown = Decision::<fn() -> &'static Plan>::Unknown { may_be_on };
            self.state.decide(unknown, &SKIPPING)
        });
        plan?.route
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

    /// For a pop that found no route, though its push may have.
    #[cold]
    #[inline(never)]
    extern "C" fn pop_without_plan(&self) {
        if thread::current().skipped.pop() {
            return;
        }
        let label = self.resolved.get().and_then(|found| found.label);
        match label {
            Some(label) => drop(attend(|runtime| {
                Route::of(runtime, label).pop(&thread::current())
            })),
            None => pop_without_label(),
        }
    }

    /// For a push that found no route. A site that it switched off will not be asked for its pop.
    #[cold]
    fn note_unsent_push(&self) {
        if self.state.may_be_on() {
            thread::current().skipped.push();
        }
    }
}

impl Resolved {
    fn sending_plan(&self, runtime: &Runtime, label: &'static Label) -> &'static Plan {
        match self.sending.get() {
            Some(plan) if plan.generation == fork_generation() => plan,
            _ => {
                let plan = Plan::sending(self.site, Route::of(runtime, label));
                let plan = Box::leak(Box::new(plan));
                self.sending.set(plan);
                plan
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
    let mut sheet = pool.take();
    pool.evaluate(&mut sheet.args, arguments);
    thread.enter();
    let result = send(sheet.values());
    pool.give_back(sheet);
    thread.leave_with(errno);
    result
}

/// The way by the route, which any thread can take.
impl Detour for Site {
    extern "C" fn mark(&'static self) {
        let thread = thread::current();
        if let Some(route) = self.route(&thread) {
            thread.inside(|| route.mark(&thread, Values::NONE));
        }
    }

    extern "C" fn push(&'static self) {
        let thread = thread::current();
        match self.route(&thread) {
            Some(route) => thread.inside(|| route.push(&thread, Values::NONE)),
            None => self.note_unsent_push(),
        }
    }

    extern "C" fn pop(&'static self) {
        let thread = thread::current();
        match self.route(&thread) {
            Some(route) => thread.inside(|| route.pop(&thread)),
            None => self.pop_without_plan(),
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
    attend(|runtime| {
        for backend in &runtime.backends {
            backend.pop_without_label();
        }
    });
}

extern "C" fn ignore(_: &Target, _: &Site) {}
