//! What takes a label's events, and how a call site calls it directly.

#![allow(improper_ctypes_definitions, reason = "only Rust calls these")]

use crate::events::values::Values;
use crate::hint::rarely;
use crate::thread::{self, NO_GENERATION, ThreadState};
use gpu_annotate_types::value::Value;

/// Takes all events of one label. It is called on a thread that is inside the library, with `errno`
/// kept, and must not panic. `Evaluated::new` puts the label and the values together.
#[allow(unused_variables)]
pub trait Receiver: DirectCalls + Sync + 'static {
    fn mark(&self, thread: &ThreadState, values: Values<'_>);
    fn push(&self, thread: &ThreadState, values: Values<'_>);
    fn pop(&self, thread: &ThreadState);
    /// Gives a token, which comes back in `end`.
    fn start(&self, thread: &ThreadState, values: Values<'_>) -> u64;
    fn end(&self, thread: &ThreadState, token: u64);
    /// A pop with the fields that the range got while it was open: [`Values::keyed`], each key once.
    fn pop_with(&self, thread: &ThreadState, late: Values<'_>) {
        self.pop(thread);
    }
    /// The same for an end.
    fn end_with(&self, thread: &ThreadState, token: u64, late: Values<'_>) {
        self.end(thread, token);
    }
    fn sample(&self, thread: &ThreadState, value: &Value<'static>) {}
}

/// Takes a site's events that have no values, on a thread in any state.
pub trait SlowPath: Sync {
    extern "C" fn mark(&'static self);
    extern "C" fn push(&'static self);
    extern "C" fn pop(&'static self);
}

/// What a site of type `S` calls for an event that has no values.
///
/// It holds the functions themselves: as a trait object, it cost a range six instructions more.
#[repr(C)]
pub struct SiteCalls<S: 'static> {
    target: Target,
    mark: Action<S>,
    push: Action<S>,
    pop: Action<S>,
}

/// It cannot unwind, so a site needs no landing pad.
pub type Action<S> = extern "C" fn(&'static Target, &'static S);

/// What the functions of a [`SiteCalls`] need.
pub struct Target {
    /// Its type is the one that they were made for.
    receiver: *const (),
    generation: u32,
    /// For a thread that is not ready in that fork generation.
    slow_path: Option<&'static dyn SlowPath>,
}

// SAFETY: the pointer is null, or a shared reference to a `Receiver`, which is `Sync`.
unsafe impl Sync for Target {}

impl<S> SiteCalls<S> {
    /// Calls that go to no receiver, and that no thread is ready for.
    pub const fn new(mark: Action<S>, push: Action<S>, pop: Action<S>) -> Self {
        let target = Target {
            receiver: std::ptr::null(),
            generation: NO_GENERATION,
            slow_path: None,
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

impl<S: SlowPath> SiteCalls<S> {
    /// For a site whose only receiver this is.
    pub fn direct(receiver: &'static dyn Receiver, generation: u32, site: &'static S) -> Self {
        let mut calls = receiver.direct_calls();
        calls.target.generation = generation;
        calls.target.slow_path = Some(site);
        // SAFETY: the two differ in what the functions' second parameter refers to. Either is a
        // pointer, which they ignore.
        unsafe { std::mem::transmute::<SiteCalls<()>, Self>(calls) }
    }
}

/// Gives each type of receiver its own copy of the functions, with its methods inlined.
pub trait DirectCalls {
    fn direct_calls(&'static self) -> SiteCalls<()>;
}

impl<R: Receiver> DirectCalls for R {
    fn direct_calls(&'static self) -> SiteCalls<()> {
        extern "C" fn mark<R: Receiver>(target: &Target, _: &()) {
            let send = |receiver: &R, thread: &_| receiver.mark(thread, Values::NONE);
            // SAFETY: a `SiteCalls` calls this with its own target only, which is given an `R` below.
            unsafe { target.send(send, |slow_path| slow_path.mark()) }
        }
        extern "C" fn push<R: Receiver>(target: &Target, _: &()) {
            let send = |receiver: &R, thread: &_| receiver.push(thread, Values::NONE);
            // SAFETY: as for `mark`.
            unsafe { target.send(send, |slow_path| slow_path.push()) }
        }
        extern "C" fn pop<R: Receiver>(target: &Target, _: &()) {
            // SAFETY: as for `mark`.
            unsafe { target.send(R::pop, |slow_path| slow_path.pop()) }
        }
        let mut calls = SiteCalls::new(mark::<R>, push::<R>, pop::<R>);
        calls.target.receiver = std::ptr::from_ref(self).cast();
        calls
    }
}

impl Target {
    /// # Safety
    /// Its receiver is an `R`.
    #[inline(always)]
    unsafe fn send<R>(
        &self,
        send: impl FnOnce(&R, &ThreadState),
        by_slow_path: impl FnOnce(&'static dyn SlowPath),
    ) {
        let thread = thread::current();
        if !thread.is_ready_in(self.generation) {
            rarely();
            if let Some(slow_path) = self.slow_path {
                by_slow_path(slow_path);
            }
            return;
        }
        // SAFETY: as the caller vouches.
        thread.inside(|| send(unsafe { &*self.receiver.cast() }, &thread));
    }
}
