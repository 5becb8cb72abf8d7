//! The atomics and mutex that `Slot`, `Lock`, `Ring` and a call site's state are built from. The
//! loom tests replace this module with loom's versions.

pub use std::sync::atomic;
pub use std::sync::{Mutex, MutexGuard};
pub use std::thread::yield_now;

/// Defines a `const fn`. The loom tests' version drops the `const`, which loom's types lack.
#[macro_export]
macro_rules! constant {
    ($visibility:vis fn $($rest:tt)*) => { $visibility const fn $($rest)* };
}
pub use constant;

/// Reads an atomic with a plain load, which the compiler may merge with other instructions.
///
/// # Safety
/// No write may race with this load.
#[inline(always)]
pub unsafe fn unsync_load(byte: &atomic::AtomicU8) -> u8 {
    // SAFETY: the caller guarantees that no write races with this load.
    unsafe { *byte.as_ptr() }
}

/// Views a slice of atomics as plain bytes, without copying.
///
/// # Safety
/// No write may race with the use of the returned bytes.
#[cfg(feature = "ring")]
pub unsafe fn unsync_bytes(words: &[atomic::AtomicU64]) -> impl AsRef<[u8]> {
    // SAFETY: an atomic has the layout of its integer, and the caller guarantees no writes.
    unsafe { std::slice::from_raw_parts(words.as_ptr().cast::<u8>(), size_of_val(words)) }
}
