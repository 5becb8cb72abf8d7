//! The state of a call site that all threads share: an on/off switch, and the mode to use while it
//! is on.
//!
//! The switch is written exactly once. A range can therefore test it again at its end, and need not
//! keep the first answer in a register. Anything that changes later, such as a pause, changes the
//! mode instead.

use gpu_annotate_core::hint::cold_path;
use gpu_annotate_core::sync::primitives::atomic::AtomicU8;
use gpu_annotate_core::sync::primitives::{constant, unsync_load};
use gpu_annotate_core::sync::slot::FilledSlot;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

const OFF: u8 = 0;
const UNKNOWN: u8 = 1;
const ON: u8 = 2;

/// Whether the test at a range's end is a non-atomic read. The compiler folds such a read into the
/// comparison, and in a function without calls into the first test, which avoids spilling
/// registers. It needs the first read to have acquire ordering, which is free only on x86-64.
const IS_PLAIN: bool = cfg!(target_arch = "x86_64");

pub struct SiteState<P: 'static> {
    switch: AtomicU8,
    mode: FilledSlot<P>,
}

impl<P> SiteState<P> {
    constant! {
        pub fn new(first_mode: &'static P) -> Self {
            Self { switch: AtomicU8::new(UNKNOWN), mode: FilledSlot::new(first_mode) }
        }
    }

    #[inline(always)]
    pub fn may_be_on(&self) -> bool {
        self.switch.load(if IS_PLAIN { Acquire } else { Relaxed }) != OFF
    }

    #[inline(always)]
    pub fn mode(&self) -> &'static P {
        self.mode.get()
    }

    /// Begins a range: calls `push` with the current mode, unless the switch is off.
    #[inline(always)]
    pub fn open(&self, push: impl FnOnce(&'static P)) {
        if self.may_be_on() {
            cold_path();
            push(self.mode());
        }
    }

    /// Ends a range: calls `pop` with the current mode, unless the switch is off.
    ///
    /// # Safety
    /// This thread must have called [`Self::open`] with a closure that calls [`Self::settle`] if it
    /// is given the initial mode.
    #[inline(always)]
    pub unsafe fn close(&self, pop: impl FnOnce(&'static P)) {
        let switch = if IS_PLAIN {
            // SAFETY: the switch was off, or some thread has settled it, so its only write has
            // happened.
            unsafe { unsync_load(&self.switch) }
        } else {
            self.switch.load(Relaxed)
        };
        if switch != OFF {
            cold_path();
            pop(self.mode());
        }
    }

    /// Sets the switch, unless another thread already has, and returns whether it is on. If it is
    /// off, [`Self::close`] will not call its closure.
    pub fn settle(&self, wants_on: bool) -> bool {
        let wanted = if wants_on { ON } else { OFF };
        let _ = self
            .switch
            .compare_exchange(UNKNOWN, wanted, AcqRel, Acquire);
        self.may_be_on()
    }

    /// Installs the mode that `choose` returns, for a site that is on.
    ///
    /// It retries until the choice is stable, so a concurrent [`Self::forget`] cannot leave a stale
    /// mode.
    pub fn adopt(&self, choose: impl Fn() -> &'static P) -> &'static P {
        loop {
            let mode = choose();
            self.mode.set(mode);
            if std::ptr::eq(mode, choose()) {
                return mode;
            }
        }
    }

    /// Goes back to the initial mode, so that the next event chooses a mode again.
    pub fn forget(&self, first_mode: &'static P) {
        self.mode.set(first_mode);
    }
}
