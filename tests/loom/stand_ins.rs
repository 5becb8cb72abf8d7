//! Loom versions of the modules that the included files import from `gpu-annotate-core`.

pub mod primitives {
    pub use loom::sync::{Mutex, MutexGuard, atomic};
    pub use loom::thread::yield_now;

    pub unsafe fn unsync_load(byte: &atomic::AtomicU8) -> u8 {
        // SAFETY: loom panics if a write races with it.
        unsafe { byte.unsync_load() }
    }

    pub unsafe fn unsync_bytes(words: &[atomic::AtomicU64]) -> Vec<u8> {
        // SAFETY: loom panics if a write races with the load.
        let load = |word: &atomic::AtomicU64| unsafe { word.unsync_load() };
        words.iter().map(load).flat_map(u64::to_ne_bytes).collect()
    }

    macro_rules! constant {
        ($($function:tt)*) => { $($function)* };
    }
    pub(crate) use constant;
}

pub mod fork {
    // Loom runs all threads of a model on the test's thread, so they share this thread-local.
    thread_local!(pub static GENERATION: std::cell::Cell<u32> = const { std::cell::Cell::new(1) });

    pub use watched_fork_generation as fork_generation;

    pub fn watched_fork_generation() -> u32 {
        GENERATION.get()
    }
}

pub mod thread {
    pub struct LockSection;

    impl LockSection {
        pub fn enter() -> Self {
            Self
        }
    }

    pub fn holds_lock() -> bool {
        false
    }
}

pub mod wait {
    use loom::sync::{Mutex, MutexGuard};

    pub use lock_with_timeout as lock_blocking;

    pub fn lock_with_timeout<T>(mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
        mutex.lock().ok()
    }
}
