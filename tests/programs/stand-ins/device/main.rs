//! The CUDA driver, HIP and HSA, depending on the name that it is loaded under.
//!
//! `STAND_IN_ERROR` is what waits and profiler calls return.
//!
//! | `STAND_IN_MODE` | Meaning |
//! |---|---|
//! | `capturing` | A blocking stream is being captured |
//! | `impatient` | `cuCtxSynchronize` does not wait |
//! | `two-devices` | Both devices have an active primary context |
//! | `unread-error` | The thread's last HIP error is 719 |

/// Exports C functions that return a status code.
macro_rules! calls {
    ($(fn $name:ident($($argument:tt: $type:ty),*) $body:block)*) => {
        $(#[unsafe(no_mangle)] extern "C" fn $name($($argument: $type),*) -> i32 $body)*
    };
}

mod contexts;
mod hip;
#[path = "../log.rs"]
mod log;
mod work;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

static STARTED: AtomicBool = AtomicBool::new(false);
static CAPTURING: AtomicBool = AtomicBool::new(false);
/// The non-blocking stream that is capturing a graph, or 0 if none is.
static NON_BLOCKING_CAPTURE: AtomicUsize = AtomicUsize::new(0);

/// Answers `cuStreamIsCapturing` and `hipStreamIsCapturing`. The built-in streams report a blocking
/// stream's capture as an error, and know nothing of a non-blocking stream's.
fn capture_status(stream: usize, status: &mut i32) -> i32 {
    const CAPTURE_IMPLICIT: i32 = 906;
    const DESTROYED_STREAM: usize = 0xdead;
    assert_ne!(stream, DESTROYED_STREAM, "a dangling handle may crash");
    let non_blocking = NON_BLOCKING_CAPTURE.load(Relaxed);
    *status = (non_blocking != 0 && stream == non_blocking).into();
    if stream <= 1 && CAPTURING.load(Relaxed) && non_blocking == 0 {
        return CAPTURE_IMPLICIT;
    }
    0
}

/// Begins a capture on this non-blocking stream, or ends the capture if `stream` is 0.
#[unsafe(no_mangle)]
extern "C" fn stand_in_capture(stream: usize) {
    NON_BLOCKING_CAPTURE.store(stream, Relaxed);
    CAPTURING.store(stream != 0, Relaxed);
}

/// Simulates the program's first calls: it starts the runtime, and gives this thread a context.
#[unsafe(no_mangle)]
extern "C" fn stand_in_start() {
    STARTED.store(true, Relaxed);
    CAPTURING.store(log::mode() == "capturing", Relaxed);
    contexts::start();
    hip::start();
}
