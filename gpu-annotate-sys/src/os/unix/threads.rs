//! Registers handlers for the end of a thread and for `fork`.

use std::ffi::c_void;
use std::sync::atomic::{AtomicU64, Ordering::AcqRel, Ordering::Acquire};

/// Registers `handler` to run when this thread ends, after Rust's thread-local destructors, even
/// for a main thread that calls `pthread_exit`. Returns whether it succeeded. This code must stay
/// loaded.
pub fn at_thread_exit(handler: fn()) -> bool {
    unsafe extern "C" fn run(handler: *mut c_void) {
        // SAFETY: the key holds only such functions, and this is not called for null.
        let handler = unsafe { std::mem::transmute::<*mut c_void, fn()>(handler) };
        handler();
    }
    const NO_KEY: u64 = u64::MAX;
    static KEY: AtomicU64 = AtomicU64::new(NO_KEY);
    // SAFETY: the pointer is valid, and only keys that were created are used.
    unsafe {
        if KEY.load(Acquire) == NO_KEY {
            let mut key = 0;
            if libc::pthread_key_create(&mut key, Some(run)) != 0 {
                return false;
            }
            #[allow(clippy::unnecessary_cast, reason = "the type differs among systems")]
            if KEY
                .compare_exchange(NO_KEY, key as u64, AcqRel, Acquire)
                .is_err()
            {
                libc::pthread_key_delete(key);
            }
        }
        let key = KEY.load(Acquire) as libc::pthread_key_t;
        libc::pthread_setspecific(key, handler as *const c_void) == 0
    }
}

/// Runs `handler` in the child of every later `fork`.
pub fn after_fork(handler: extern "C" fn()) {
    // SAFETY: the C library drops the handler if our code is unloaded.
    unsafe { libc::pthread_atfork(None, None, Some(handler)) };
}

/// Returns `false`: unlike on Windows, other threads keep running during exit handlers.
#[inline]
pub fn other_threads_are_gone() -> bool {
    false
}
