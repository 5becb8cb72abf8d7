//! The buffer that a thread evaluates arguments into, again and again.

use super::args::Args;
use crate::dispatch::extras::Extras;
use crate::dispatch::hold::Hold;
use crate::dispatch::polled_call::PolledCall;
use gpu_annotate_core::events::values::Values;
use gpu_annotate_core::labels::label::Label;
use gpu_annotate_core::thread::ReentryGuard;
use gpu_annotate_core::thread::cleanup::{Kept, at_thread_exit};
use gpu_annotate_core::thread::local::Local;
use gpu_annotate_core::unwind::survives;
use gpu_annotate_types::level::Level;
use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::sync::Arc;

/// Arguments that annotate, with arguments that annotate, stop here. Otherwise
/// `#[range("{self}")]` on `fmt` would overflow the stack, and only under a profiler.
const DEEPEST: u8 = 4;

/// An event's arguments, and what an event that is sent later needs beside them.
#[derive(Default)]
pub struct ArgBuffer {
    pub args: Args,
    pub label: Option<&'static Label>,
    /// For a domain that might otherwise be destroyed.
    pub hold: Option<Hold>,
    /// What its push/pop ranges share with their handle.
    pub extras: Option<Arc<Extras>>,
    /// For a `per_poll` function, the range of the whole call. It ends when the builder is dropped.
    pub polled_call: Option<PolledCall>,
    pub level: Level,
    pub sync: bool,
}

/// It has no destructor, which every use would have to test for.
pub struct Pool {
    spare: Cell<Option<ManuallyDrop<Box<ArgBuffer>>>>,
    /// Whether the spare will be freed when the thread ends.
    may_keep: Cell<bool>,
    /// How many annotations are evaluating their arguments, one inside the other.
    depth: Cell<u8>,
}

thread_local! {
    static POOL: Pool = const {
        Pool { spare: Cell::new(None), may_keep: Cell::new(false), depth: Cell::new(0) }
    };
}

impl ArgBuffer {
    #[inline(always)]
    pub fn values(&self) -> Values<'_> {
        self.args.0.values()
    }
}

impl Pool {
    #[inline(always)]
    pub fn of_this_thread() -> Local<Self> {
        Local::of(&POOL)
    }

    /// Runs the user's `arguments`, unless they are nested too deeply. What came before a panic stands.
    #[inline(always)]
    pub fn evaluate<A>(&self, args: &mut A, arguments: impl FnOnce(&mut A)) {
        let depth = self.depth.get();
        if depth < DEEPEST {
            self.depth.set(depth + 1);
            survives(|| arguments(args));
            self.depth.set(depth);
        }
    }

    /// A buffer without arguments, extras or a hold.
    #[inline(always)]
    pub fn take(&self) -> Box<ArgBuffer> {
        #[cold]
        fn allocate() -> Box<ArgBuffer> {
            let _inside = ReentryGuard::enter();
            Box::default()
        }
        self.spare
            .take()
            .map_or_else(allocate, ManuallyDrop::into_inner)
    }

    /// It must have no extras and no hold.
    #[inline(always)]
    pub fn give_back(&self, mut buffer: Box<ArgBuffer>) {
        buffer.args.0.clear();
        let other = self.spare.replace(Some(ManuallyDrop::new(buffer)));
        if other.is_some() || !self.may_keep.get() {
            self.tidy(other);
        }
    }

    /// Frees a second buffer, and sees to the end of the spare.
    #[cold]
    fn tidy(&self, second: Option<ManuallyDrop<Box<ArgBuffer>>>) {
        let _inside = ReentryGuard::enter();
        drop(second.map(ManuallyDrop::into_inner));
        if at_thread_exit(Kept::Values, || POOL.with(Self::free)) {
            self.may_keep.set(true);
        } else {
            self.free();
        }
    }

    fn free(&self) {
        self.may_keep.set(false);
        drop(self.spare.take().map(ManuallyDrop::into_inner));
    }
}
