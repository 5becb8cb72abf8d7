//! The hash for the lock-free tables whose keys are addresses.

/// Returns an index below `2^bits` for an address, by Fibonacci hashing.
#[inline(always)]
pub fn index_of(address: u64, bits: u32) -> usize {
    (address.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - bits)) as usize
}
