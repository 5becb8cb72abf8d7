//! Each thread's state. It has no destructor, so it stays usable in allocators, thread-local
//! destructors and exit handlers.

use super::local::Local;
use super::skipped::SkippedPushes;
use crate::id::unique_id;
use gpu_annotate_sys::os::ErrorSlot;
use std::cell::Cell;
use std::sync::atomic::{Ordering::SeqCst, compiler_fence};

/// The value of `ready` for a thread that has not been registered with the back ends.
const UNREGISTERED: u32 = 0;
const UNREGISTERED_INSIDE: u32 = !UNREGISTERED;
/// A fork generation that never occurs, and so matches no thread. All real generations are lower.
pub const NO_GENERATION: u32 = u32::MAX / 2;

pub struct ThreadState {
    /// The fork generation in which this thread was registered with the back ends. Its bits are
    /// inverted while the thread is inside the library, so one comparison decides whether an event
    /// may be sent.
    ready: Cell<u32>,
    errno: Cell<ErrorSlot>,
    pub skipped: SkippedPushes,
    locks_held: Cell<u32>,
    /// The id of the thread's current stream, which `Stream::in_scope` sets.
    pub stream: Cell<Option<u64>>,
    range_id: Cell<u64>,
    /// The recorder's buffer for this thread. It is here because looking up a second thread-local
    /// may be a function call, which would force every event to save registers.
    #[cfg(feature = "ring")]
    pub ring: crate::sync::ring::WriterHandle,
}

thread_local! {
    static THREAD: ThreadState = const {
        ThreadState {
            ready: Cell::new(UNREGISTERED),
            errno: Cell::new(ErrorSlot::nowhere()),
            skipped: SkippedPushes::none(),
            locks_held: Cell::new(0),
            stream: Cell::new(None),
            range_id: Cell::new(0),
            #[cfg(feature = "ring")]
            ring: crate::sync::ring::WriterHandle::new(std::mem::ManuallyDrop::new(None)),
        }
    };
}

#[inline(always)]
pub fn with<R>(work: impl FnOnce(&ThreadState) -> R) -> R {
    work(&current())
}

#[inline(always)]
pub fn current() -> Local<ThreadState> {
    Local::of(&THREAD)
}

/// Returns whether this thread is running the library's own code, so its annotations are ignored.
#[inline]
pub fn is_inside() -> bool {
    with(ThreadState::is_inside)
}

/// Returns whether this thread holds one of the library's locks. If it does, the caller was reached
/// through the program's allocator, and must not take another lock.
#[inline]
pub fn holds_lock() -> bool {
    with(|thread| thread.locks_held.get() > 0)
}

impl ThreadState {
    /// Returns whether the thread is registered in this fork generation and is outside the library.
    #[inline(always)]
    pub fn is_ready_in(&self, generation: u32) -> bool {
        self.ready.get() == generation
    }

    #[inline]
    fn is_inside(&self) -> bool {
        self.ready.get() > NO_GENERATION
    }

    #[inline]
    pub fn is_registered(&self) -> bool {
        !matches!(self.ready.get(), UNREGISTERED | UNREGISTERED_INSIDE)
    }

    /// Marks the thread as registered in this fork generation. The thread must be inside the
    /// library.
    pub fn register(&self, generation: u32) {
        self.errno.set(ErrorSlot::of_this_thread());
        self.ready.set(!generation);
    }

    /// Marks the thread as unregistered. The fork handler calls it on the child's only thread.
    pub fn unregister(&self) {
        self.skipped.take();
        self.ready.set(if self.is_inside() {
            UNREGISTERED_INSIDE
        } else {
            UNREGISTERED
        });
    }

    /// Returns a range id that is unique in the process. Each thread reserves ids in blocks.
    #[inline(always)]
    pub fn next_range_id(&self) -> u64 {
        const BLOCK: u64 = 1 << 20;
        let mut id = self.range_id.get();
        if id % BLOCK == 0 {
            id = unique_id().wrapping_mul(BLOCK);
        }
        self.range_id.set(id + 1);
        id
    }

    /// Reads the program's `errno`, to pass to [`Self::leave_with`]. The thread must be ready.
    #[inline(always)]
    pub fn errno(&self) -> i32 {
        self.errno.get().get()
    }

    /// Marks the thread as inside the library, more cheaply than a [`ReentryGuard`]. It must be
    /// ready.
    #[inline(always)]
    pub fn enter(&self) {
        self.toggle_inside();
    }

    /// Runs `work` between [`Self::enter`] and [`Self::leave_with`].
    #[inline(always)]
    pub fn inside<R>(&self, work: impl FnOnce() -> R) -> R {
        let errno = self.errno();
        self.enter();
        let result = work();
        self.leave_with(errno);
        result
    }

    /// Marks the thread as outside the library again, and restores `errno`.
    #[inline(always)]
    pub fn leave_with(&self, errno: i32) {
        self.toggle_inside();
        self.errno.get().set(errno);
    }

    /// Flips the mark that says whether the thread is inside the library.
    #[inline(always)]
    fn toggle_inside(&self) {
        // A signal handler that annotates must find the mark set for all of the work.
        compiler_fence(SeqCst);
        self.ready.set(!self.ready.get());
        compiler_fence(SeqCst);
    }
}

/// A guard that marks the thread as inside the library. Meanwhile its annotations, such as those of
/// a global allocator or a sink, are ignored. Dropping the guard restores `errno`.
pub struct ReentryGuard {
    /// The program's `errno`, saved by the outermost guard only.
    errno: Option<i32>,
}

impl ReentryGuard {
    #[inline]
    pub fn enter() -> Self {
        Self {
            errno: (!is_inside()).then(Self::go_inside),
        }
    }

    #[inline(never)]
    fn go_inside() -> i32 {
        with(ThreadState::toggle_inside);
        ErrorSlot::of_this_thread().get()
    }

    #[inline(never)]
    fn go_outside(errno: i32) {
        ErrorSlot::of_this_thread().set(errno);
        with(ThreadState::toggle_inside);
    }

    #[inline]
    pub fn is_outermost(&self) -> bool {
        self.errno.is_some()
    }
}

impl Drop for ReentryGuard {
    #[inline]
    fn drop(&mut self) {
        if let Some(errno) = self.errno {
            Self::go_outside(errno);
        }
    }
}

/// A [`ReentryGuard`] that also makes [`holds_lock`] return `true` while it lives.
pub struct LockSection {
    _inside: ReentryGuard,
}

impl LockSection {
    #[inline]
    pub fn enter() -> Self {
        let _inside = ReentryGuard::enter();
        with(|thread| thread.locks_held.set(thread.locks_held.get() + 1));
        Self { _inside }
    }
}

impl Drop for LockSection {
    #[inline]
    fn drop(&mut self) {
        with(|thread| thread.locks_held.set(thread.locks_held.get() - 1));
    }
}
