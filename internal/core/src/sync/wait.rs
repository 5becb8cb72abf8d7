//! Every wait at start-up, flush, panic and exit. Each gives up once nothing has moved for a while.
//!
//! Time is counted in naps and not by the clock, so no wait runs out while the process is stopped.

use gpu_annotate_sys::os;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError, TryLockError};
use std::time::Duration;

/// However well things move, no wait is longer.
const LONGEST: Duration = Duration::from_secs(60);

static PROGRESS: AtomicU64 = AtomicU64::new(0);

/// How long a wait lasts without progress.
#[derive(Clone, Copy)]
pub struct Timeout(Duration);

impl Timeout {
    /// For what we can do without, such as a message.
    pub const BRIEF: Self = Self(Duration::from_secs(1));
    /// For whoever reads a pipe.
    pub const READER: Self = Self(Duration::from_secs(5));
    /// For another thread of the library, which may itself be waiting for a reader.
    pub const OURSELVES: Self = Self(Duration::from_secs(8));
    /// For a file system, as those of clusters stall now and then.
    pub const DISK: Self = Self(Duration::from_secs(30));
}

/// Says that work which others may be waiting for has moved on.
pub fn note_progress() {
    PROGRESS.fetch_add(1, Relaxed);
}

struct Budget {
    timeout: Duration,
    progress: u64,
    stalled: Duration,
    total: Duration,
}

impl Budget {
    fn new(timeout: Timeout) -> Self {
        Self {
            timeout: timeout.0,
            progress: PROGRESS.load(Relaxed),
            stalled: Duration::ZERO,
            total: Duration::ZERO,
        }
    }

    fn is_spent(&mut self) -> bool {
        let progress = PROGRESS.load(Relaxed);
        if progress != self.progress {
            self.progress = progress;
            self.stalled = Duration::ZERO;
        }
        // A DLL's exit handlers run after Windows has stopped all other threads, wherever they were.
        os::other_threads_are_gone() || self.stalled >= self.timeout || self.total >= LONGEST
    }

    fn spend(&mut self, nap: Duration) {
        self.stalled += nap;
        self.total += nap;
    }
}

/// Asks again and again, until there is a value.
pub fn for_value<T>(timeout: Timeout, mut ask: impl FnMut() -> Option<T>) -> Option<T> {
    const SPINS: u32 = 100;
    const LONGEST_NAP: Duration = Duration::from_millis(200);
    for _ in 0..SPINS {
        if let Some(value) = ask() {
            return Some(value);
        }
        std::hint::spin_loop();
    }
    let mut budget = Budget::new(timeout);
    let mut nap = Duration::from_micros(20);
    while !budget.is_spent() {
        std::thread::sleep(nap);
        budget.spend(nap);
        if let Some(value) = ask() {
            return Some(value);
        }
        // Thousands of threads may be asking, and must leave the processor to the one they wait for.
        nap = LONGEST_NAP.min(nap * 5 / 4);
    }
    None
}

/// For a lock whose holder makes only waits that give up. `None` if the system has stopped the holder.
pub fn for_turn<T>(mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    if os::other_threads_are_gone() {
        return for_lock(mutex);
    }
    Some(mutex.lock().unwrap_or_else(PoisonError::into_inner))
}

/// For a lock whose holder may be stuck in the loader or the program's allocator. `None` if it is.
pub fn for_lock<T>(mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    for_value(Timeout::OURSELVES, || match mutex.try_lock() {
        Ok(guard) => Some(guard),
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    })
}

/// Waits on `signal` until `is_done`, or in vain: the caller asks again which it was.
pub fn for_condition<'a, T>(
    timeout: Timeout,
    signal: &Condvar,
    mut guard: MutexGuard<'a, T>,
    is_done: impl Fn(&T) -> bool,
) -> MutexGuard<'a, T> {
    const NAP: Duration = Duration::from_millis(100);
    let mut budget = Budget::new(timeout);
    while !is_done(&guard) && !budget.is_spent() {
        let woken = signal.wait_timeout_while(guard, NAP, |value| !is_done(value));
        guard = woken.unwrap_or_else(PoisonError::into_inner).0;
        budget.spend(NAP);
    }
    guard
}
