//! The per-thread buffer that arguments are evaluated into. It is reused, so that events do not
//! allocate.

use super::args::Args;
use crate::dispatch::extras::Extras;
use crate::dispatch::hold::Hold;
use crate::dispatch::polled_call::PolledCall;
use gpu_annotate_core::events::values::Values;
use gpu_annotate_core::labels::label::Label;
use gpu_annotate_core::thread::ReentryGuard;
use gpu_annotate_core::thread::cleanup::{ThreadData, at_thread_exit};
use gpu_annotate_core::thread::local::Local;
use gpu_annotate_core::unwind::catch_panic;
use gpu_annotate_types::level::Level;
use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::sync::Arc;

/// Maximum nesting of annotations inside other annotations' arguments. Without a limit,
/// `#[range("{self}")]` on `fmt` would overflow the stack, and only under a profiler.
const MAX_NESTING: u8 = 4;

/// An event's evaluated arguments. The other fields are used only by an `EventBuilder`, which sends
/// the event later.
#[derive(Default)]
pub struct ArgBuffer {
    pub args: Args,
    pub label: Option<&'static Label>,
    /// Keeps a domain that was created at run time from being destroyed.
    pub hold: Option<Hold>,
    /// The late fields that the event's push/pop ranges share with their handle.
    pub extras: Option<Arc<Extras>>,
    /// For a `per_poll` function, the range of the whole call. It ends when the builder is dropped.
    pub polled_call: Option<PolledCall>,
    pub level: Level,
    pub sync: bool,
}

/// A thread's spare buffer. It has no destructor, because every access to a thread-local with one
/// must test whether it has run.
pub struct Pool {
    spare: Cell<Option<ManuallyDrop<Box<ArgBuffer>>>>,
    /// Whether a cleanup function is registered to free the spare buffer when the thread exits.
    may_keep: Cell<bool>,
    /// The number of nested annotations that are evaluating their arguments now.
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

    /// Runs the user's `arguments` closure, unless annotations are nested too deeply. If it panics,
    /// the arguments evaluated so far are kept.
    #[inline(always)]
    pub fn evaluate<A>(&self, args: &mut A, arguments: impl FnOnce(&mut A)) {
        let depth = self.depth.get();
        if depth < MAX_NESTING {
            self.depth.set(depth + 1);
            catch_panic(|| arguments(args));
            self.depth.set(depth);
        }
    }

    /// Returns an empty buffer: the spare one, or else a new one.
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

    /// Keeps `buffer` as the spare one. The caller must have cleared its `extras`, `hold` and
    /// `polled_call`.
    #[inline(always)]
    pub fn give_back(&self, mut buffer: Box<ArgBuffer>) {
        buffer.args.0.clear();
        let other = self.spare.replace(Some(ManuallyDrop::new(buffer)));
        if other.is_some() || !self.may_keep.get() {
            self.free_surplus(other);
        }
    }

    /// Frees a surplus buffer, and arranges for the spare one to be freed when the thread exits.
    #[cold]
    fn free_surplus(&self, second: Option<ManuallyDrop<Box<ArgBuffer>>>) {
        let _inside = ReentryGuard::enter();
        drop(second.map(ManuallyDrop::into_inner));
        if at_thread_exit(ThreadData::Values, || POOL.with(Self::free)) {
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
