//! Counts events that never reached a session.

use gpu_annotate_core::message::{MessageOnce, print};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub const CAUSE: &str = "memory was short, or the recorder was stuck";

/// How many lost events are not yet counted in any trace or summary.
static UNREPORTED: AtomicU64 = AtomicU64::new(0);

/// Counts lost events, and prints a message the first time. It does not allocate.
#[cold]
pub fn lose(events: u64) {
    static SAID: MessageOnce = MessageOnce::new();
    UNREPORTED.fetch_add(events, Relaxed);
    if SAID.is_first() {
        print(
            "gpu-annotate: events were lost, since memory was short or the recorder was stuck; the trace and the summary count them (reported once)\n",
        );
    }
}

pub fn take_unreported() -> u64 {
    match UNREPORTED.load(Relaxed) {
        0 => 0,
        _ => UNREPORTED.swap(0, Relaxed),
    }
}

/// Returns whether there is enough memory for decoding. Rust aborts when an allocation fails, so
/// this probes with a fallible one first.
pub fn has_memory_to_spare() -> bool {
    const MARGIN: usize = 256 << 10;
    let mut probe = Vec::<u8>::new();
    let has_room = probe.try_reserve_exact(MARGIN).is_ok();
    std::hint::black_box(&probe);
    has_room
}
