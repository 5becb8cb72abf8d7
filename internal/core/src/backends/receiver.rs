//! What takes a label's events, and the shortest way to it from a call site.

#![allow(improper_ctypes_definitions, reason = "only Rust calls these")]

use crate::events::values::Values;
use crate::hint::rarely;
use crate::thread::{self, NO_GENERATION, ThreadState};
use gpu_annotate_types::value::Value;

/// Takes all events of one label. It is called on a thread that is inside the library, with `errno`
/// kept, and must not panic. `Evaluated::new` puts the label and the values together.
#[allow(unused_variables)]
pub trait Receiver: HasShortcut + Sync + 'static {
    fn mark(&self, thread: &ThreadState, values: Values<'_>);
    fn push(&self, thread: &ThreadState, values: Values<'_>);
    fn pop(&self, thread: &ThreadState);
    /// Gives a token, which comes back in `end`.
    fn start(&self, thread: &ThreadState, values: Values<'_>) -> u64;
    fn end(&self, thread: &ThreadState, token: u64);
    fn sample(&self, thread: &ThreadState, value: &Value<'static>) {}
}

/// Takes a site's events that have no values, on a thread in any state.
pub trait Detour: Sync {
    extern "C" fn mark(&'static self);
    extern "C" fn push(&'static self);
    extern "C" fn pop(&'static self);
}

/// What a site of type `S` calls for an event that has no values.
///
/// It holds the functions themselves: as a trait object, it cost a range six instructions more.
#[repr(C)]
pub struct Way<S: 'static> {
    target: Target,
    mark: Action<S>,
    push: Action<S>,
    pop: Action<S>,
}

/// It cannot unwind, so a site needs no landing pad.
pub type Action<S> = extern "C" fn(&'static Target, &'static S);

/// What the functions of a shortcut need.
pub struct Target {
    /// Its type is the one that they were made for.
    receiver: *const (),
    generation: u32,
    /// For a thread that is not ready in that fork generation.
    detour: Option<&'static dyn Detour>,
}

// SAFETY: the pointer is null, or a shared reference to a `Receiver`, which is `Sync`.
unsafe impl Sync for Target {}

impl<S> Way<S> {
    /// A way to no receiver, which no thread is ready for.
    pub const fn new(mark: Action<S>, push: Action<S>, pop: Action<S>) -> Self {
        let target = Target {
            receiver: std::ptr::null(),
            generation: NO_GENERATION,
            detour: None,
        };
        Self {
            target,
            mark,
            push,
            pop,
        }
    }

    #[inline(always)]
    pub fn mark(&'static self, site: &'static S) {
        (self.mark)(&self.target, site);
    }

    #[inline(always)]
    pub fn push(&'static self, site: &'static S) {
        (self.push)(&self.target, site);
    }

    #[inline(always)]
    pub fn pop(&'static self, site: &'static S) {
        (self.pop)(&self.target, site);
    }
}

impl<S: Detour> Way<S> {
    /// For a site whose only receiver this is.
    pub fn shortcut(receiver: &'static dyn Receiver, generation: u32, site: &'static S) -> Self {
        let mut way = receiver.shortcut();
        way.target.generation = generation;
        way.target.detour = Some(site);
        // SAFETY: the two differ in what the functions' second parameter refers to. Either is a
        // pointer, which they ignore.
        unsafe { std::mem::transmute::<Way<()>, Self>(way) }
    }
}

/// Gives each type of receiver its own copy of the functions, with its methods inlined.
pub trait HasShortcut {
    fn shortcut(&'static self) -> Way<()>;
}

impl<R: Receiver> HasShortcut for R {
    fn shortcut(&'static self) -> Way<()> {
        extern "C" fn mark<R: Receiver>(target: &Target, _: &()) {
            let send = |receiver: &R, thread: &_| receiver.mark(thread, Values::NONE);
            // SAFETY: a way calls this with its own target only, which is given an `R` below.
            unsafe { target.send(send, |detour| detour.mark()) }
        }
        extern "C" fn push<R: Receiver>(target: &Target, _: &()) {
            let send = |receiver: &R, thread: &_| receiver.push(thread, Values::NONE);
            // SAFETY: as for `mark`.
            unsafe { target.send(send, |detour| detour.push()) }
        }
        extern "C" fn pop<R: Receiver>(target: &Target, _: &()) {
            // SAFETY: as for `mark`.
            unsafe { target.send(R::pop, |detour| detour.pop()) }
        }
        let mut way = Way::new(mark::<R>, push::<R>, pop::<R>);
        way.target.receiver = std::ptr::from_ref(self).cast();
        way
    }
}

impl Target {
    /// # Safety
    /// Its receiver is an `R`.
    #[inline(always)]
    unsafe fn send<R>(
        &self,
        send: impl FnOnce(&R, &ThreadState),
        by_detour: impl FnOnce(&'static dyn Detour),
    ) {
        let thread = thread::current();
        if !thread.is_ready_in(self.generation) {
            rarely();
            if let Some(detour) = self.detour {
                by_detour(detour);
            }
            return;
        }
        // SAFETY: as the caller vouches.
        thread.inside(|| send(unsafe { &*self.receiver.cast() }, &thread));
    }
}
