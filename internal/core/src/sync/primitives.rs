//! What the slot, the lock, a site's state and the recorder's ring are built from. The loom tests
//! supply their own.

pub use std::sync::atomic;
pub use std::sync::{Mutex, MutexGuard};
pub use std::thread::yield_now;

/// A `const fn`, which under loom it cannot be.
#[macro_export]
macro_rules! constant {
    ($visibility:vis fn $($rest:tt)*) => { $visibility const fn $($rest)* };
}
pub use constant;

/// # Safety
/// No write races with this.
#[inline(always)]
pub unsafe fn unsync_load(byte: &atomic::AtomicU8) -> u8 {
    // SAFETY: as the caller vouches.
    unsafe { *byte.as_ptr() }
}

/// # Safety
/// No write races with the use of these.
#[cfg(feature = "ring")]
pub unsafe fn unsync_bytes(words: &[atomic::AtomicU64]) -> impl AsRef<[u8]> {
    // SAFETY: an atomic has the bytes of its integer, and the caller vouches that they stay.
    unsafe { std::slice::from_raw_parts(words.as_ptr().cast::<u8>(), size_of_val(words)) }
}
