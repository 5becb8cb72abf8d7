//! HIP as in ROCm 6, where every call's result becomes the thread's last error.

use crate::log::{self, log};
use crate::{CAPTURING, STARTED};
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

const HSA_NOT_INITIALIZED: i32 = 0x100B;

thread_local!(static LAST_ERROR: Cell<Option<i32>> = const { Cell::new(None) });

pub fn start() {
    finish(if log::mode() == "unread-error" {
        719
    } else {
        0
    });
}

fn finish(code: i32) -> i32 {
    assert!(STARTED.load(Relaxed), "this call would start HIP");
    LAST_ERROR.set(Some(code));
    code
}

calls! {
    fn hsa_system_get_info() { if STARTED.load(Relaxed) { 0 } else { HSA_NOT_INITIALIZED } }
    fn hipPeekAtLastError() { finish(LAST_ERROR.get().unwrap_or(0)) }
    fn hipGetLastError() { LAST_ERROR.replace(Some(0)).unwrap_or(0) }
    fn hipStreamIsCapturing(stream: usize, status: &mut i32) { finish(crate::capture_status(stream, status)) }
    fn hipDeviceSynchronize() {
        assert!(!CAPTURING.load(Relaxed), "a wait invalidates the capture");
        log("hipDeviceSynchronize", 0, "", "");
        finish(log::error())
    }
}
