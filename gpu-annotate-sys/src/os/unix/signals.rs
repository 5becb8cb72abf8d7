//! Blocks signals on the current thread, and discards those that the library itself raises.

use std::ffi::c_int;
use std::marker::PhantomData;
use std::mem::zeroed;
use std::ptr::null_mut;

/// The signals that hardware faults raise. We never block them, since a fault would then be fatal.
pub const FAULTS: [c_int; 6] = [
    libc::SIGSEGV,
    libc::SIGBUS,
    libc::SIGFPE,
    libc::SIGILL,
    libc::SIGTRAP,
    libc::SIGSYS,
];

/// A guard that keeps signal handlers from interrupting this thread. New threads inherit the mask.
pub struct SignalsBlocked {
    before: libc::sigset_t,
    _not_send: PhantomData<*const ()>,
}

impl SignalsBlocked {
    /// Blocks all signals except [`FAULTS`], until the guard is dropped.
    pub fn enter() -> Self {
        // SAFETY: all zeroes is a valid set, and the pointers are valid.
        unsafe {
            let (mut blocked, mut before) = (zeroed(), zeroed());
            libc::sigfillset(&mut blocked);
            for fault in FAULTS {
                libc::sigdelset(&mut blocked, fault);
            }
            libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut before);
            Self {
                before,
                _not_send: PhantomData,
            }
        }
    }
}

impl Drop for SignalsBlocked {
    fn drop(&mut self) {
        // SAFETY: the set is the one that this thread had.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.before, null_mut()) };
    }
}

/// Consumes a blocked signal that a system call on this thread has just raised, if it is pending.
pub(super) fn discard(signal: c_int) {
    // SAFETY: all zeroes is a valid set, the pointers are valid, and a pending signal needs no wait.
    unsafe {
        let (mut pending, mut only) = (zeroed(), zeroed());
        libc::sigpending(&mut pending);
        if libc::sigismember(&pending, signal) == 1 {
            libc::sigemptyset(&mut only);
            libc::sigaddset(&mut only, signal);
            libc::sigwait(&only, &mut 0);
        }
    }
}
