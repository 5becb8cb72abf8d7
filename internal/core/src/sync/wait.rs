//! Bounded waits for start-up, flush, panic and exit. Each times out after a period with no
//! progress.
//!
//! Time is measured by adding up sleeps rather than by the clock, so that no wait expires while the
//! process is stopped.

use gpu_annotate_sys::os;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError, TryLockError};
use std::time::Duration;

/// The upper limit on any wait, even one that keeps seeing progress.
const MAX_WAIT: Duration = Duration::from_secs(60);

static PROGRESS: AtomicU64 = AtomicU64::new(0);

/// How long a wait may last without any progress.
#[derive(Clone, Copy)]
pub struct Timeout(Duration);

impl Timeout {
    /// The timeout for something that we can do without, such as a message.
    pub const BRIEF: Self = Self(Duration::from_secs(1));
    /// The timeout for the reader of a pipe.
    pub const READER: Self = Self(Duration::from_secs(5));
    /// The timeout for another of the library's threads, which may itself be waiting for a reader.
    pub const OWN_THREAD: Self = Self(Duration::from_secs(8));
    /// The timeout for a file system. It is long because those of clusters sometimes stall.
    pub const DISK: Self = Self(Duration::from_secs(30));
}

/// Reports progress in work that other threads may be waiting for, which restarts their timeouts.
pub fn note_progress() {
    PROGRESS.fetch_add(1, Relaxed);
}

/// How much of its timeout one wait has used.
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
        // A DLL's exit handlers run after Windows has killed all other threads, so waiting is
        // futile.
        os::other_threads_are_gone() || self.stalled >= self.timeout || self.total >= MAX_WAIT
    }

    fn spend(&mut self, sleep: Duration) {
        self.stalled += sleep;
        self.total += sleep;
    }
}

/// Polls until `poll` returns a value, spinning first and then sleeping with exponential back-off.
/// Returns `None` on a timeout.
pub fn for_value<T>(timeout: Timeout, mut poll: impl FnMut() -> Option<T>) -> Option<T> {
    const SPINS: u32 = 100;
    const MAX_SLEEP: Duration = Duration::from_millis(200);
    for _ in 0..SPINS {
        if let Some(value) = poll() {
            return Some(value);
        }
        std::hint::spin_loop();
    }
    let mut budget = Budget::new(timeout);
    let mut sleep = Duration::from_micros(20);
    while !budget.is_spent() {
        std::thread::sleep(sleep);
        budget.spend(sleep);
        if let Some(value) = poll() {
            return Some(value);
        }
        // Thousands of threads may be polling, and must leave the CPU to the one they wait for.
        sleep = MAX_SLEEP.min(sleep * 5 / 4);
    }
    None
}

/// Locks a mutex whose holders only make bounded waits, so no timeout is needed. Returns `None` if
/// Windows has killed the holder.
pub fn lock_blocking<T>(mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    if os::other_threads_are_gone() {
        return lock_with_timeout(mutex);
    }
    Some(mutex.lock().unwrap_or_else(PoisonError::into_inner))
}

/// Locks a mutex whose holder may be stuck in the dynamic loader or the program's allocator.
/// Returns `None` on a timeout.
pub fn lock_with_timeout<T>(mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    for_value(Timeout::OWN_THREAD, || match mutex.try_lock() {
        Ok(guard) => Some(guard),
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    })
}

/// Waits on `signal` until `is_done` holds or the wait times out. The caller must check which.
pub fn for_condition<'a, T>(
    timeout: Timeout,
    signal: &Condvar,
    mut guard: MutexGuard<'a, T>,
    is_done: impl Fn(&T) -> bool,
) -> MutexGuard<'a, T> {
    const SLEEP: Duration = Duration::from_millis(100);
    let mut budget = Budget::new(timeout);
    while !is_done(&guard) && !budget.is_spent() {
        let woken = signal.wait_timeout_while(guard, SLEEP, |value| !is_done(value));
        guard = woken.unwrap_or_else(PoisonError::into_inner).0;
        budget.spend(SLEEP);
    }
    guard
}
