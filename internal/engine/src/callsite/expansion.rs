//! The functions that the macros call in a build with a back end. Each is an inlined test of the
//! site's switch, followed by one out-of-line call that cannot unwind.

#![allow(improper_ctypes_definitions, reason = "only Rust calls these")]

pub use super::polls::{OutputType, Pending, per_poll};
pub use super::site::Site;

use super::site::{Arguments, SiteMode, with_values};
use crate::arguments::args::{Args, CounterArgs};
use crate::arguments::buffer::Pool;
use crate::dispatch::extras::{Ending, Extras};
use crate::dispatch::range::OpenRange;
use crate::plain_api::event_builder::EventBuilder;
use crate::start_up::{is_active, may_be_active};
use gpu_annotate_core::events::values::Values;
use gpu_annotate_core::hint::cold_path;
use gpu_annotate_core::thread;
use gpu_annotate_sys::os::ErrorSlot;
use gpu_annotate_types::meta::NotSend;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

/// Passes a site's closure on as a trait object, so that all sites share one copy of the library's
/// code.
#[inline(always)]
fn erased<A, R>(
    arguments: impl FnOnce(&mut A),
    call: impl FnOnce(&mut dyn FnMut(&mut A)) -> R,
) -> R {
    let mut arguments = Some(arguments);
    call(&mut move |args| {
        if let Some(arguments) = arguments.take() {
            arguments(args);
        }
    })
}

/// Returns whether the site may send an event other than a push. The second test is kept in the
/// cold branch.
#[inline(always)]
fn may_send(site: &Site) -> bool {
    site.state.may_be_on() && {
        cold_path();
        !site.is_silent()
    }
}

#[inline(always)]
pub fn mark(site: &'static Site) {
    if site.state.may_be_on() {
        cold_path();
        site.state.mode().calls.mark(site);
    }
}

#[inline(always)]
pub fn mark_with(site: &'static Site, arguments: impl FnOnce(&mut Args)) {
    #[inline(never)]
    extern "C" fn send(site: &'static Site, arguments: Arguments<'_>) {
        let thread = thread::current();
        if let Some(receivers) = site.receivers(&thread) {
            with_values(&thread, arguments, |values| receivers.mark(&thread, values));
        }
    }
    if may_send(site) {
        erased(arguments, |arguments| send(site, arguments));
    }
}

#[inline(always)]
pub fn sample_with(site: &'static Site, arguments: impl FnOnce(&mut CounterArgs)) {
    /// This is generic, so each site gets its own copy. It is short enough for that.
    #[inline(never)]
    extern "C" fn send(site: &'static Site, arguments: impl FnOnce(&mut CounterArgs)) {
        let thread = thread::current();
        let Some(receivers) = site.receivers(&thread) else {
            return;
        };
        let (errno, mut args) = (thread.errno(), CounterArgs::default());
        Pool::of_this_thread().evaluate(&mut args, arguments);
        thread.enter();
        if let Some(value) = &args.0 {
            receivers.sample(&thread, value);
        }
        thread.leave_with(errno);
    }
    if may_send(site) {
        send(site, arguments);
    }
}

/// The guard of a push/pop range without arguments. Dropping it pops the range.
pub struct Scope(&'static Site, NotSend);

impl Drop for Scope {
    #[inline(always)]
    fn drop(&mut self) {
        let site = self.0;
        // SAFETY: only `push` makes a `Scope`, which stays on its thread. The initial mode's
        // functions settle the switch.
        unsafe { site.state.close(|mode| mode.calls.pop(site)) };
    }
}

#[inline(always)]
pub fn push(site: &'static Site) -> Scope {
    site.state.open(|mode| mode.calls.push(site));
    Scope(site, PhantomData)
}

/// Records whether a push with arguments was sent, so that its pop needs no call during a pause.
///
/// It is written only if the site's switch is on, and lives in the stack frame that the arguments
/// need anyway. So idle code never touches it.
pub struct IsSent(MaybeUninit<bool>);

pub const NOT_YET_SENT: IsSent = IsSent(MaybeUninit::uninit());

/// The guard of a push/pop range with arguments. Dropping it pops the range.
pub struct ScopeWithArguments<'a>(&'static Site, &'a IsSent, NotSend);

impl Drop for ScopeWithArguments<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        let Self(site, is_sent, _) = *self;
        let pop = |mode: &'static SiteMode| {
            // SAFETY: a switch that is on now was not off at the push, so the flag is initialised.
            // The volatile read keeps it out of a register, which an idle function would have to
            // save.
            if unsafe { is_sent.0.as_ptr().read_volatile() } {
                mode.calls.pop(site);
            }
        };
        // SAFETY: only `push_with` makes this guard, which stays on its thread. That function
        // either settled the switch or found it settled.
        unsafe { site.state.close(pop) };
    }
}

#[inline(always)]
pub fn push_with<'a>(
    site: &'static Site,
    is_sent: &'a mut IsSent,
    arguments: impl FnOnce(&mut Args),
) -> ScopeWithArguments<'a> {
    #[inline(never)]
    extern "C" fn send(site: &'static Site, arguments: Arguments<'_>) -> bool {
        let thread = thread::current();
        let Some(receivers) = site.receivers(&thread) else {
            return false;
        };
        with_values(&thread, arguments, |values| receivers.push(&thread, values));
        true
    }
    site.state.open(|mode| {
        let sent = !mode.is_silent && erased(arguments, |arguments| send(site, arguments));
        is_sent.0.write(sent);
    });
    ScopeWithArguments(site, is_sent, PhantomData)
}

/// A `!Send` marker that accompanies the handle of a push/pop range, since that range must end on
/// the thread where it began.
pub struct OnThisThread(NotSend);

pub const ON_THIS_THREAD: OnThisThread = OnThisThread(PhantomData);

/// Without a destructor, a future would not hold the marker to the end of its block.
impl Drop for OnThisThread {
    #[inline(always)]
    fn drop(&mut self) {}
}

/// Pushes a range with the option `handle`. Dropping the result pops the range.
#[inline(always)]
pub fn push_for_handle(site: &'static Site, arguments: impl FnOnce(&mut Args)) -> OpenRange {
    #[inline(never)]
    extern "C" fn send(site: &'static Site, arguments: Arguments<'_>) -> OpenRange {
        let thread = thread::current();
        let Some(receivers) = site.receivers(&thread) else {
            return OpenRange::NONE;
        };
        with_values(&thread, arguments, |values| {
            receivers.push(&thread, values);
            OpenRange::handle(receivers, Extras::new(Ending::Pop))
        })
    }
    if may_send(site) {
        erased(arguments, |arguments| send(site, arguments))
    } else {
        OpenRange::default()
    }
}

#[inline(always)]
pub fn start(site: &'static Site) -> OpenRange {
    #[inline(never)]
    extern "C" fn send(site: &'static Site) -> OpenRange {
        let thread = thread::current();
        let Some(receivers) = site.receivers(&thread) else {
            return OpenRange::NONE;
        };
        thread.inside(|| OpenRange::start(receivers, &thread, Values::NONE, false))
    }
    if may_send(site) {
        send(site)
    } else {
        OpenRange::default()
    }
}

#[inline(always)]
pub fn start_with(site: &'static Site, arguments: impl FnOnce(&mut Args)) -> OpenRange {
    #[inline(never)]
    extern "C" fn send(site: &'static Site, arguments: Arguments<'_>) -> OpenRange {
        let thread = thread::current();
        let Some(receivers) = site.receivers(&thread) else {
            return OpenRange::NONE;
        };
        with_values(&thread, arguments, |values| {
            OpenRange::start(receivers, &thread, values, false)
        })
    }
    if may_send(site) {
        erased(arguments, |arguments| send(site, arguments))
    } else {
        OpenRange::default()
    }
}

#[inline(always)]
pub fn prepare(site: &'static Site) -> Pending {
    prepare_with(site, |_| {})
}

/// Evaluates an async function's arguments, for a range that starts later.
#[inline(always)]
pub fn prepare_with(site: &'static Site, arguments: impl FnOnce(&mut Args)) -> Pending {
    #[cold]
    #[inline(never)]
    extern "C" fn builder(site: &'static Site, arguments: Arguments<'_>) -> EventBuilder {
        match thread::with(|thread| site.receivers(thread)) {
            Some(receivers) => EventBuilder::evaluate(receivers.label, arguments),
            None => EventBuilder::default(),
        }
    }
    Pending(if may_send(site) {
        erased(arguments, |arguments| builder(site, arguments))
    } else {
        EventBuilder::default()
    })
}

/// Runs the body of `record!` if a back end is attached. That body evaluates the user's
/// expressions.
#[inline(always)]
pub fn if_listening(work: impl FnOnce()) {
    #[inline(never)]
    extern "C" fn run(work: &mut dyn FnMut(&mut ())) {
        let errno = ErrorSlot::of_this_thread();
        let code = errno.get();
        if is_active() && !thread::is_inside() {
            Pool::of_this_thread().evaluate(&mut (), work);
        }
        errno.set(code);
    }
    if may_be_active() {
        cold_path();
        erased(|()| work(), |work| run(work));
    }
}

#[inline]
pub fn record_fields(range: &OpenRange, arguments: impl FnOnce(&mut Args)) {
    if let Some(label) = range.label() {
        erased(arguments, |arguments| {
            EventBuilder::evaluate(label, arguments)
        })
        .record_on(range);
    }
}
