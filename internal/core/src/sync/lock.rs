//! A lock for statics, which a forked child can still use.

use super::primitives::atomic::AtomicU32;
use super::primitives::{Mutex, MutexGuard, constant, yield_now};
use super::slot::Slot;
use super::wait;
use crate::fork::{fork_generation, watched_fork_generation};
use crate::thread::{LockSection, holds_lock};
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{PoisonError, TryLockError};

/// A mutex under which the thread's annotations are ignored. No sink is called under it.
///
/// If another thread held it at a fork, the child goes on with a new, empty value. Taking all locks
/// before each fork instead could deadlock with a profiler's own fork handlers.
pub struct Lock<T: 'static> {
    first: Mutex<T>,
    replacement: Slot<Mutex<T>>,
    /// Twice the fork generation in which the mutex was last found usable; plus one during that check.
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

    /// For an annotation, which has made sure that it is not one of the library's own causing.
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let _section = LockSection::enter();
        work(&mut self.lock())
    }

    /// For exit, and for calls that a sink or an allocator may make. `None` if this thread holds a lock
    /// already.
    pub fn try_with<R>(&self, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        self.with_guard_from(wait::for_turn, work)
    }

    /// The same for a lock that is held while a library loads. `None` also if that takes too long.
    pub fn try_with_timeout<R>(&self, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        self.with_guard_from(wait::for_lock, work)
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

    /// Until this check is done no thread of this process locks, so a holder is one that was lost.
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
