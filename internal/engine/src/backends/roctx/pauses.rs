//! Tracking of whether an AMD tool is paused.
//!
//! rocprofv3 aborts at a second pause. It also misses a range that begins during a pause, and the
//! end of that range then aborts it or closes another range. So a pause first waits for the calls
//! that are in progress.

use gpu_annotate_core::lock::Lock;
use gpu_annotate_core::sync::wait::{self, Timeout};
use gpu_annotate_sys::roctx::Roctx;
use gpu_annotate_sys::{Failure, os};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

/// The bit [`PAUSED`], plus [`ONE_CALL`] for each call in progress that needs the tool to be
/// running.
static STATE: AtomicU32 = AtomicU32::new(0);
const PAUSED: u32 = 1;
const ONE_CALL: u32 = 2;

/// Held during a call that pauses or resumes the tool.
static CHANGING: Lock<()> = Lock::new(());

pub struct Pauses {
    roctx: Roctx,
    /// Whether the tool also misses the end of a range during a pause, as rocprofv3 does up to ROCm
    /// 6.4.
    misses_ends: bool,
}

impl Pauses {
    pub fn new(roctx: Roctx, starts_paused: bool, misses_ends: bool) -> Self {
        extern "C" fn forget_calls_of_other_threads() {
            STATE.fetch_and(PAUSED, Relaxed);
        }
        os::after_fork(forget_calls_of_other_threads);
        STATE.store(if starts_paused { PAUSED } else { 0 }, Release);
        Self { roctx, misses_ends }
    }

    #[inline]
    pub fn is_paused(&self) -> bool {
        STATE.load(Acquire) & PAUSED != 0
    }

    /// Makes the call unless the tool is paused, and keeps a pause from starting until it returns.
    #[inline]
    pub fn unless_paused<R>(&self, call: impl FnOnce() -> R) -> Option<R> {
        if self.is_paused() {
            return None;
        }
        let is_running = STATE.fetch_add(ONE_CALL, Acquire) & PAUSED == 0;
        let result = is_running.then(call);
        STATE.fetch_sub(ONE_CALL, Release);
        result
    }

    /// Makes the call that ends a range whose begin the tool received, even during a pause.
    #[inline]
    pub fn end(&self, call: impl Fn()) {
        if self.misses_ends {
            self.end_while_running(call);
        } else {
            call();
        }
    }

    #[inline(never)]
    fn end_while_running(&self, call: impl Fn()) {
        if self.unless_paused(&call).is_none() {
            self.interrupt_pause(&call);
        }
    }

    /// Resumes the tool, makes the call, and pauses the tool again.
    #[cold]
    fn interrupt_pause(&self, call: &dyn Fn()) {
        CHANGING.try_with(|()| {
            let was_woken = self.is_paused() && self.roctx.set_paused(false).is_ok();
            call();
            if was_woken {
                // The end of a range has no way to return an error.
                let _ = self.roctx.set_paused(true);
            }
        });
    }

    pub fn set_paused(&self, paused: bool) -> Result<(), Failure> {
        let outcome = CHANGING.try_with(|()| match (self.is_paused(), paused) {
            (false, true) => self.pause(),
            (true, false) => self.resume(),
            _ => Ok(()),
        });
        outcome.unwrap_or(Ok(()))
    }

    fn pause(&self) -> Result<(), Failure> {
        STATE.fetch_or(PAUSED, AcqRel);
        let calls_have_ended = || (STATE.load(Acquire) == PAUSED).then_some(());
        wait::for_value(Timeout::OWN_THREAD, calls_have_ended);
        self.roctx.set_paused(true)
    }

    fn resume(&self) -> Result<(), Failure> {
        let result = self.roctx.set_paused(false);
        STATE.fetch_and(!PAUSED, Release);
        result
    }
}
