//! A mutex for statics that remains usable in a forked child.

use crate::fork::{fork_generation, watched_fork_generation};
use crate::sync::primitives::atomic::AtomicU32;
use crate::sync::primitives::{Mutex, MutexGuard, constant, yield_now};
use crate::sync::slot::Slot;
use crate::sync::wait;
use crate::thread::{LockSection, holds_lock};
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{PoisonError, TryLockError};

/// A fork-safe mutex. A thread's annotations are ignored while it holds one, and no sink is called.
///
/// If another thread held the mutex at a fork, the child continues with a new default value. The
/// usual alternative, taking every lock before a fork, could deadlock with a profiler's own fork
/// handlers.
pub struct Lock<T: 'static> {
    first: Mutex<T>,
    replacement: Slot<Mutex<T>>,
    /// Twice the fork generation in which the mutex was last checked, plus one during that check.
    checked: AtomicU32,
}

impl<T: Default> Lock<T> {
    constant! {
        pub fn new(value: T) -> Self {
            Self {
                first: Mutex::new(value),
                replacement: Slot::empty(),
                checked: AtomicU32::new(0),
            }
        }
    }

    /// Runs `work` under the lock. The caller must have ruled out re-entry from the library itself.
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let _section = LockSection::enter();
        work(&mut self.lock())
    }

    /// Runs `work` under the lock, or returns `None` if this thread already holds any `Lock`. Use
    /// it at exit, and in functions that a sink or an allocator may call.
    pub fn try_with<R>(&self, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        self.with_guard_from(wait::lock_blocking, work)
    }

    /// Like [`Self::try_with`], but also returns `None` on a timeout. Use it for a lock that is
    /// held while a shared library loads.
    pub fn try_with_timeout<R>(&self, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        self.with_guard_from(wait::lock_with_timeout, work)
    }

    fn with_guard_from<R>(
        &self,
        lock: fn(&Mutex<T>) -> Option<MutexGuard<'_, T>>,
        work: impl FnOnce(&mut T) -> R,
    ) -> Option<R> {
        if holds_lock() {
            return None;
        }
        let _section = LockSection::enter();
        let mut guard = lock(self.usable_mutex())?;
        Some(work(&mut guard))
    }

    #[inline(never)]
    fn lock(&self) -> MutexGuard<'_, T> {
        let locked = self.usable_mutex().lock();
        locked.unwrap_or_else(PoisonError::into_inner)
    }

    fn mutex(&self) -> &Mutex<T> {
        self.replacement.get().unwrap_or(&self.first)
    }

    #[inline]
    fn usable_mutex(&self) -> &Mutex<T> {
        if self.checked.load(Acquire) != 2 * fork_generation() {
            self.replace_if_lost();
        }
        self.mutex()
    }

    /// Replaces the mutex if a thread held it at the fork. No thread of this process can lock it
    /// until this check is done, so any holder must be a thread that the fork left behind.
    #[cold]
    fn replace_if_lost(&self) {
        let done = 2 * watched_fork_generation();
        let checking = done + 1;
        loop {
            let seen = self.checked.load(Acquire);
            if seen == done {
                return;
            }
            let take_turn = || {
                self.checked
                    .compare_exchange(seen, checking, Acquire, Acquire)
            };
            if seen == checking || take_turn().is_err() {
                yield_now();
                continue;
            }
            if matches!(self.mutex().try_lock(), Err(TryLockError::WouldBlock)) {
                self.replacement.set(Box::leak(Box::default()));
            }
            self.checked.store(done, Release);
        }
    }
}
