//! Keeping in step with a tool that can be paused.
//!
//! rocprofv3 aborts at a second pause. While paused it hears no beginning, and the end of such a
//! range then aborts it, or closes another. So a pause waits for the calls that are under way.

use gpu_annotate_core::sync::lock::Lock;
use gpu_annotate_core::sync::wait::{self, Timeout};
use gpu_annotate_sys::roctx::Roctx;
use gpu_annotate_sys::{Failure, os};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

/// [`PAUSED`], plus [`ONE_CALL`] for each call that counts on the tool to run.
static STATE: AtomicU32 = AtomicU32::new(0);
const PAUSED: u32 = 1;
const ONE_CALL: u32 = 2;

/// Held while the tool is paused or resumed.
static CHANGING: Lock<()> = Lock::new(());

pub struct Pauses {
    roctx: Roctx,
    /// As rocprofv3 does up to ROCm 6.4.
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

    /// Makes a call that the tool is sure to hear, or none.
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

    /// Makes the call that ends a range whose beginning the tool has heard.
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

    #[cold]
    fn interrupt_pause(&self, call: &dyn Fn()) {
        CHANGING.try_with(|()| {
            let was_woken = self.is_paused() && self.roctx.set_paused(false).is_ok();
            call();
            if was_woken {
                // There is nobody to tell of a failure.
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
        wait::for_value(Timeout::OURSELVES, calls_have_ended);
        self.roctx.set_paused(true)
    }

    fn resume(&self) -> Result<(), Failure> {
        let result = self.roctx.set_paused(false);
        STATE.fetch_and(!PAUSED, Release);
        result
    }
}
