//! A branch-prediction hint that works on stable Rust.

/// Marks the calling branch as unlikely, so that the compiler moves it off the hot path.
#[cold]
#[inline(always)]
pub fn cold_path() {}
