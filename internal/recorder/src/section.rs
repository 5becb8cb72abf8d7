//! The guard that a thread needs while it holds a lock of the recorder.

use crate::os::SignalsBlocked;
use gpu_annotate_core::thread::LockSection;

/// Blocks signals and marks the thread as holding a lock. A signal handler that calls `exit` would
/// otherwise find the lock held for ever.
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
