//! The order of CUDA calls, which their correlation ids give.

/// Returns whether the call with correlation id `a` came before the one with `b`. The ids wrap around.
#[inline]
pub fn is_before(a: u32, b: u32) -> bool {
    (a.wrapping_sub(b) as i32) < 0
}
