//! A once-only handshake that is safe in a process that forks while it runs.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::time::{Duration, Instant};

/// The state before the handshake. Any lower value is the id of the process in which it is running.
const FRESH: u64 = 1 << 32;
const ACCEPTED: u64 = FRESH + 1;
const REFUSED: u64 = FRESH + 2;

const TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Handshake(AtomicU64);

impl Handshake {
    pub const fn new() -> Self {
        Self(AtomicU64::new(FRESH))
    }

    /// Returns whether the tool accepted. The first caller runs `offer`, and others wait for it.
    ///
    /// In a child forked during the offer, it counts as refused: the thread that is gone may have
    /// held the tool's locks.
    #[inline]
    pub fn is_accepted(&self, offer: impl FnOnce() -> bool) -> bool {
        match self.0.load(Acquire) {
            ACCEPTED => true,
            REFUSED => false,
            _ => self.settle(offer),
        }
    }

    #[cold]
    fn settle(&self, offer: impl FnOnce() -> bool) -> bool {
        let in_progress_here = u64::from(std::process::id());
        let claim = self
            .0
            .compare_exchange(FRESH, in_progress_here, AcqRel, Acquire);
        if claim.is_ok() {
            let is_accepted = offer();
            let outcome = if is_accepted { ACCEPTED } else { REFUSED };
            self.0.store(outcome, Release);
            return is_accepted;
        }
        let began = Instant::now();
        while self.0.load(Acquire) == in_progress_here && began.elapsed() < TIMEOUT {
            std::thread::sleep(Duration::from_micros(100));
        }
        // After a timeout, later callers do not wait again. An offer that finishes later still
        // stores its outcome.
        let give_up = |state| (state < FRESH).then_some(REFUSED);
        self.0.fetch_update(AcqRel, Acquire, give_up) == Err(ACCEPTED)
    }
}
