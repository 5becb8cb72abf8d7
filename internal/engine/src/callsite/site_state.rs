//! What threads share of a call site: a switch, and a mode for when that is on.
//!
//! The switch is written exactly once, so a range can test it again at its end and need not keep the
//! first answer in a register. Whatever may change later, such as a pause, changes the mode.

use gpu_annotate_core::hint::rarely;
use gpu_annotate_core::sync::primitives::atomic::AtomicU8;
use gpu_annotate_core::sync::primitives::{constant, unsync_load};
use gpu_annotate_core::sync::slot::FilledSlot;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

const OFF: u8 = 0;
const UNKNOWN: u8 = 1;
const ON: u8 = 2;

/// Whether the second test is a plain read. The compiler folds that into the comparison, and in a
/// function without calls into the first test, which also saves it from spilling registers. It needs
/// an acquiring first read, which is free only here.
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

    /// The beginning of a range.
    #[inline(always)]
    pub fn open(&self, push: impl FnOnce(&'static P)) {
        if self.may_be_on() {
            rarely();
            push(self.mode());
        }
    }

    /// The end of a range.
    ///
    /// # Safety
    /// This thread has called [`Self::open`], whose closure calls [`Self::settle`] if it is given the
    /// first mode.
    #[inline(always)]
    pub unsafe fn close(&self, pop: impl FnOnce(&'static P)) {
        let switch = if IS_PLAIN {
            // SAFETY: the switch was off, or some thread has settled it, so its only write is past.
            unsafe { unsync_load(&self.switch) }
        } else {
            self.switch.load(Relaxed)
        };
        if switch != OFF {
            rarely();
            pop(self.mode());
        }
    }

    /// Writes the switch, unless another thread has, and says whether it is on. If it is off, the end
    /// of a range will not be heard of.
    pub fn settle(&self, wants_on: bool) -> bool {
        let wanted = if wants_on { ON } else { OFF };
        let _ = self
            .switch
            .compare_exchange(UNKNOWN, wanted, AcqRel, Acquire);
        self.may_be_on()
    }

    /// Takes the mode that `choose` gives, for a site that is on.
    ///
    /// If the choice changes meanwhile, and [`Self::forget`] is called for that, no stale mode stays.
    pub fn adopt(&self, choose: impl Fn() -> &'static P) -> &'static P {
        loop {
            let mode = choose();
            self.mode.set(mode);
            if std::ptr::eq(mode, choose()) {
                return mode;
            }
        }
    }

    pub fn forget(&self, first_mode: &'static P) {
        self.mode.set(first_mode);
    }
}
