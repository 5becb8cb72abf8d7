//! CUPTI's result codes, and the checks that come before each of its functions.

use crate::settings::FAILURE;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};

pub type Status = i32;

pub const SUCCESS: Status = 0;
pub const INVALID_PARAMETER: Status = 1;
pub const NO_MORE_RECORDS: Status = 12;
pub const INVALID_KIND: Status = 21;
pub const INSUFFICIENT_PRIVILEGES: Status = 35;
pub const OTHER_SUBSCRIBER: Status = 39;

/// The id of the process that subscribed, or 0.
pub static OWNER: AtomicU32 = AtomicU32::new(0);
pub static HAS_SHUT_DOWN: AtomicBool = AtomicBool::new(false);

/// Runs the body of the CUPTI function `name`, unless a test has planted a failure there. Aborts if
/// a real CUPTI could crash at this point.
pub fn checked(name: &str, body: impl FnOnce() -> Status) -> Status {
    assert!(
        !HAS_SHUT_DOWN.load(SeqCst),
        "{name} was called after the driver's exit handler"
    );
    assert!(
        [0, std::process::id()].contains(&OWNER.load(SeqCst)),
        "{name} was called in a forked child"
    );
    match &*FAILURE {
        Some((function, code)) if function == name => *code,
        _ => body(),
    }
}

/// Stores `value` in an output parameter, or fails if there is no value.
pub fn answer<T>(output: &mut T, value: Option<T>) -> Status {
    value.map_or(INVALID_PARAMETER, |value| {
        *output = value;
        SUCCESS
    })
}
