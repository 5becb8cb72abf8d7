//! What became of each launch, until its record comes.

use gpu_annotate_sys::cupti::Call;
use gpu_annotate_trace::Expects;
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64, Ordering::Relaxed};

const SETTLED: u8 = 0;
/// It came in a pause or in standby. A record comes too late for the recorder's state to tell.
const LEFT_OUT: u8 = 1;
const AWAITED: u8 = 2;

/// Of the latest launches, by correlation id.
static STATES: [AtomicU8; 1 << 19] = [const { AtomicU8::new(SETTLED) }; 1 << 19];

static EXPECTED: AtomicU64 = AtomicU64::new(0);
static ANSWERED: AtomicU64 = AtomicU64::new(0);
/// How many streams are capturing a graph.
static CAPTURES: AtomicU32 = AtomicU32::new(0);

fn state(correlation: u32) -> &'static AtomicU8 {
    &STATES[correlation as usize % STATES.len()]
}

/// Takes note of a call, and says what work it leads to, if it can lead to any.
pub fn expectation(call: Call) -> Option<Expects> {
    let change: fn(u32) -> Option<u32> = match call {
        Call::Launch if CAPTURES.load(Relaxed) == 0 => return Some(Expects::OneOrMore),
        Call::Launch | Call::Transfer => return Some(Expects::Any),
        Call::BeginCapture => |count| count.checked_add(1),
        Call::EndCapture => |count| count.checked_sub(1),
    };
    let _ = CAPTURES.fetch_update(Relaxed, Relaxed, change);
    None
}

/// `is_recorded` is `None` for a launch that the library itself has caused.
pub fn note_launch(correlation: u32, expects: Expects, is_recorded: Option<bool>) {
    let new = match (is_recorded, expects) {
        (Some(false), _) => LEFT_OUT,
        (Some(true), Expects::OneOrMore) => AWAITED,
        _ => SETTLED,
    };
    state(correlation).store(new, Relaxed);
    if new == AWAITED {
        EXPECTED.fetch_add(1, Relaxed);
    }
}

/// Says whether the record is wanted.
pub fn note_record(correlation: u32) -> bool {
    let before = state(correlation).compare_exchange(AWAITED, SETTLED, Relaxed, Relaxed);
    ANSWERED.fetch_add(before.is_ok().into(), Relaxed);
    before != Err(LEFT_OUT)
}

/// How many launches so far must have a record.
pub fn expected() -> u64 {
    EXPECTED.load(Relaxed)
}

/// How many of them have.
pub fn answered() -> u64 {
    ANSWERED.load(Relaxed)
}
