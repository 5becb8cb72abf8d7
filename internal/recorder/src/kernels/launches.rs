//! The state of each recent launch, from its call until its record comes.

use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

/// The launch was recorded, and no record needs to follow.
const SETTLED: u8 = 0;
/// The launch came in a pause or in standby. Its record comes too late for the recorder's state to tell.
const LEFT_OUT: u8 = 1;
/// The launch was recorded, and a record must follow.
const AWAITED: u8 = 2;

/// The states of the latest calls, by correlation id.
static STATES: [AtomicU8; 1 << 19] = [const { AtomicU8::new(SETTLED) }; 1 << 19];

/// A counter with a cache line to itself, since one thread counts launches and another their records.
#[repr(align(128))]
struct Counter(AtomicU64);

static EXPECTED: Counter = Counter(AtomicU64::new(0));
static ANSWERED: Counter = Counter(AtomicU64::new(0));

#[inline(always)]
fn state(correlation: u32) -> &'static AtomicU8 {
    &STATES[correlation as usize % STATES.len()]
}

/// Notes a call that is not recorded, so that its records are left out too.
#[inline(always)]
pub fn note_left_out(correlation: u32) {
    state(correlation).store(LEFT_OUT, Relaxed);
}

/// Notes a call that is recorded.
#[inline(always)]
pub fn note_recorded(correlation: u32, needs_record: bool) {
    state(correlation).store(if needs_record { AWAITED } else { SETTLED }, Relaxed);
    if needs_record {
        EXPECTED.0.fetch_add(1, Relaxed);
    }
}

/// Stops waiting for a call's record, because one has come or none will. Returns whether the call was
/// recorded.
#[inline(always)]
pub fn settle(correlation: u32) -> bool {
    let state = state(correlation);
    let before = state.load(Relaxed);
    if before == AWAITED && state.swap(SETTLED, Relaxed) == AWAITED {
        ANSWERED.0.fetch_add(1, Relaxed);
    }
    before != LEFT_OUT
}

/// Returns how many launches so far have needed a record.
pub fn expected() -> u64 {
    EXPECTED.0.load(Relaxed)
}

/// Returns how many of the expected launches are settled.
pub fn answered() -> u64 {
    ANSWERED.0.load(Relaxed)
}
