//! The trait that receives a label's events, and the function table through which a call site calls
//! it directly.

#![allow(improper_ctypes_definitions, reason = "only Rust calls these")]

use crate::events::values::Values;
use crate::hint::cold_path;
use crate::thread::{self, NO_GENERATION, ThreadState};
use gpu_annotate_types::value::Value;

/// Receives all events of one label for one back end. `Evaluated::new` combines the label with an
/// event's values.
///
/// Its methods are called on a thread that is inside the library, with `errno` saved, and must not
/// panic.
#[allow(unused_variables)]
pub trait Receiver: DirectCalls + Sync + 'static {
    fn mark(&self, thread: &ThreadState, values: Values<'_>);
    fn push(&self, thread: &ThreadState, values: Values<'_>);
    fn pop(&self, thread: &ThreadState);
    /// Opens a start/end range, and returns a token that is passed back to `end`.
    fn start(&self, thread: &ThreadState, values: Values<'_>) -> u64;
    fn end(&self, thread: &ThreadState, token: u64);
    /// Pops a range that has late fields from `record!`. [`Values::keyed`] lists them, each key
    /// once.
    fn pop_with(&self, thread: &ThreadState, late: Values<'_>) {
        self.pop(thread);
    }
    /// Ends a start/end range that has late fields from `record!`.
    fn end_with(&self, thread: &ThreadState, token: u64, late: Values<'_>) {
        self.end(thread, token);
    }
    fn sample(&self, thread: &ThreadState, value: &Value<'static>) {}
}

/// Sends a site's events that have no values, on a thread in any state.
pub trait SlowPath: Sync {
    extern "C" fn mark(&'static self);
    extern "C" fn push(&'static self);
    extern "C" fn pop(&'static self);
}

/// The functions that a site of type `S` calls for an event that has no values.
///
/// This holds the function pointers directly. A trait object cost each range six more instructions.
#[repr(C)]
pub struct SiteCalls<S: 'static> {
    target: Target,
    mark: Action<S>,
    push: Action<S>,
    pop: Action<S>,
}

/// One function of a [`SiteCalls`]. It cannot unwind, so a site needs no landing pad.
pub type Action<S> = extern "C" fn(&'static Target, &'static S);

/// The state that the functions of a [`SiteCalls`] work on.
pub struct Target {
    /// The receiver, whose type is the one that the functions were instantiated for.
    receiver: *const (),
    generation: u32,
    /// The fallback for a thread that is not ready in this fork generation.
    slow_path: Option<&'static dyn SlowPath>,
}

// SAFETY: the pointer is null, or a shared reference to a `Receiver`, which is `Sync`.
unsafe impl Sync for Target {}

impl<S> SiteCalls<S> {
    /// Creates a table without a receiver. No thread is ever ready in its generation.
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
    /// Creates a table that calls a site's only receiver directly.
    pub fn direct(receiver: &'static dyn Receiver, generation: u32, site: &'static S) -> Self {
        let mut calls = receiver.direct_calls();
        calls.target.generation = generation;
        calls.target.slow_path = Some(site);
        // SAFETY: the two types differ only in what the functions' second parameter points to. It
        // is a thin pointer in both, and the functions ignore it.
        unsafe { std::mem::transmute::<SiteCalls<()>, Self>(calls) }
    }
}

/// Instantiates the table's functions for each type of receiver, so that its methods are inlined.
pub trait DirectCalls {
    fn direct_calls(&'static self) -> SiteCalls<()>;
}

impl<R: Receiver> DirectCalls for R {
    fn direct_calls(&'static self) -> SiteCalls<()> {
        extern "C" fn mark<R: Receiver>(target: &Target, _: &()) {
            let send = |receiver: &R, thread: &_| receiver.mark(thread, Values::NONE);
            // SAFETY: a `SiteCalls` passes only its own target, whose receiver is set to an `R`
            // below.
            unsafe { target.send(send, |slow_path| slow_path.mark()) }
        }
        extern "C" fn push<R: Receiver>(target: &Target, _: &()) {
            let send = |receiver: &R, thread: &_| receiver.push(thread, Values::NONE);
            // SAFETY: the target's receiver is an `R`, as in `mark` above.
            unsafe { target.send(send, |slow_path| slow_path.push()) }
        }
        extern "C" fn pop<R: Receiver>(target: &Target, _: &()) {
            // SAFETY: the target's receiver is an `R`, as in `mark` above.
            unsafe { target.send(R::pop, |slow_path| slow_path.pop()) }
        }
        let mut calls = SiteCalls::new(mark::<R>, push::<R>, pop::<R>);
        calls.target.receiver = std::ptr::from_ref(self).cast();
        calls
    }
}

impl Target {
    /// Calls `send` inside the library if the thread is ready, and takes the slow path otherwise.
    ///
    /// # Safety
    /// The target's receiver must be an `R`.
    #[inline(always)]
    unsafe fn send<R>(
        &self,
        send: impl FnOnce(&R, &ThreadState),
        by_slow_path: impl FnOnce(&'static dyn SlowPath),
    ) {
        let thread = thread::current();
        if !thread.is_ready_in(self.generation) {
            cold_path();
            if let Some(slow_path) = self.slow_path {
                by_slow_path(slow_path);
            }
            return;
        }
        // SAFETY: the caller guarantees that the receiver is an `R`.
        thread.inside(|| send(unsafe { &*self.receiver.cast() }, &thread));
    }
}
