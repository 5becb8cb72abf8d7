//! What a thread must be in while it holds a lock of the recorder's.

use crate::os::SignalsBlocked;
use gpu_annotate_core::thread::LockSection;

/// No signal handler runs in it. One that calls `exit` would find the lock held for ever.
pub struct SignalSafeSection {
    _locks: LockSection,
    _signals: SignalsBlocked,
}

impl SignalSafeSection {
    pub fn enter() -> Self {
        let _signals = SignalsBlocked::enter();
        Self {
            _locks: LockSection::enter(),
            _signals,
        }
    }
}
