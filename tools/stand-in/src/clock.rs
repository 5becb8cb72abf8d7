//! The wall clock, which is the clock of CUPTI's records.

use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

/// The replay program's clock, which replaces the system's.
pub static SOURCE: OnceLock<extern "C" fn() -> u64> = OnceLock::new();

/// Returns nanoseconds since the Unix epoch.
pub fn now() -> u64 {
    match SOURCE.get() {
        Some(source) => source(),
        None => SystemTime::UNIX_EPOCH.elapsed().unwrap().as_nanos() as u64,
    }
}

pub fn sleep_until(time: u64) {
    while let Some(remaining @ 1..) = time.checked_sub(now()) {
        std::thread::sleep(Duration::from_nanos(remaining));
    }
}
