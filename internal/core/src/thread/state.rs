//! Each thread's state. It has no destructor, so it works in allocators, thread-local destructors
//! and exit handlers.

use super::local::Local;
use crate::id::unique_id;
use crate::pause::SkippedPushes;
use gpu_annotate_sys::os::ErrorSlot;
use std::cell::Cell;
use std::sync::atomic::{Ordering::SeqCst, compiler_fence};

/// Stands for a generation while the thread has not been made known to the back ends.
const UNREGISTERED: u32 = 0;
const UNREGISTERED_INSIDE: u32 = !UNREGISTERED;
/// A generation that no thread is ever ready in. All others are lower.
pub const NO_GENERATION: u32 = u32::MAX / 2;

pub struct ThreadState {
    /// The fork generation in which the back ends learnt of this thread. Its bits are flipped while
    /// the thread is inside the library, so that one comparison tells whether an event may be sent.
    ready: Cell<u32>,
    errno: Cell<ErrorSlot>,
    pub skipped: SkippedPushes,
    locks_held: Cell<u32>,
    /// The id of the current stream.
    pub stream: Cell<Option<u64>>,
    range_id: Cell<u64>,
    /// For a back end that queues events. A thread-local of its own would make it save its registers
    /// at every event, since finding one may be a call.
    #[cfg(feature = "ring")]
    pub ring: crate::sync::ring::Held,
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
            ring: crate::sync::ring::Held::new(std::mem::ManuallyDrop::new(None)),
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

#[inline]
pub fn is_inside() -> bool {
    with(ThreadState::is_inside)
}

/// If so, this call comes from an allocator that the library has called, and must take no lock.
#[inline]
pub fn holds_lock() -> bool {
    with(|thread| thread.locks_held.get() > 0)
}

impl ThreadState {
    /// Whether the thread is registered in this fork generation, and is not inside the library.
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

    /// For a thread that is inside the library.
    pub fn register(&self, generation: u32) {
        self.errno.set(ErrorSlot::of_this_thread());
        self.ready.set(!generation);
    }

    /// For the one thread of a forked child.
    pub fn unregister(&self) {
        self.skipped.take();
        self.ready.set(if self.is_inside() {
            UNREGISTERED_INSIDE
        } else {
            UNREGISTERED
        });
    }

    /// A number that no other range of the process has. Threads take them in blocks.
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

    /// The program's `errno`, for [`Self::leave_with`]. For a thread that is ready.
    #[inline(always)]
    pub fn errno(&self) -> i32 {
        self.errno.get().get()
    }

    /// Goes inside the library, as a [`ReentryGuard`] does at more cost. For a thread that is ready.
    #[inline(always)]
    pub fn enter(&self) {
        self.cross();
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

    /// Leaves the library, and puts `errno` back.
    #[inline(always)]
    pub fn leave_with(&self, errno: i32) {
        self.cross();
        self.errno.get().set(errno);
    }

    /// Goes inside the library, or out of it.
    #[inline(always)]
    fn cross(&self) {
        // A signal handler that annotates must find the mark set for all of the work.
        compiler_fence(SeqCst);
        self.ready.set(!self.ready.get());
        compiler_fence(SeqCst);
    }
}

/// While this lives, the thread is inside the library. Its annotations, such as those of a global
/// allocator or a sink, are ignored, push and pop alike; and its `errno` is put back afterwards.
pub struct ReentryGuard {
    /// The program's `errno`, in the outermost guard.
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
        with(ThreadState::cross);
        ErrorSlot::of_this_thread().get()
    }

    #[inline(never)]
    fn go_outside(errno: i32) {
        ErrorSlot::of_this_thread().set(errno);
        with(ThreadState::cross);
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

/// A [`ReentryGuard`] under which [`holds_lock`] is true.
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
