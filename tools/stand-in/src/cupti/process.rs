//! What CUPTI does when the driver starts, and when the process exits.

use super::status::{HAS_SHUT_DOWN, INSUFFICIENT_PRIVILEGES};
use super::{activity, buffers, callbacks};
use crate::settings::{MODE, Mode};
use std::sync::Once;
use std::sync::atomic::Ordering::SeqCst;

/// Registers the driver's exit handler, after which CUPTI must not be called.
pub fn start_driver() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        // SAFETY: the library is never unloaded.
        unsafe { libc::atexit(shut_down) };
        if *MODE == Mode::Fatal && callbacks::give_up(INSUFFICIENT_PRIVILEGES) {
            activity::disable_all();
        }
    });
}

extern "C" fn shut_down() {
    HAS_SHUT_DOWN.store(true, SeqCst);
    if *MODE == Mode::Counts {
        let mut counts = buffers::counts();
        counts.buffers.sort();
        let median = counts.buffers.get(counts.buffers.len() / 2);
        println!("records={}", activity::record_count());
        println!("kernels={}", counts.kernels);
        println!("buffers={}", counts.buffers.len());
        println!("median_records_in_a_buffer={}", median.unwrap_or(&0));
    }
}
