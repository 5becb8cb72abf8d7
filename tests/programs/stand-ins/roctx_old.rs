//! The five calls of `libroctx64`, with a tool behind them that aborts at an end without a beginning.
//!
//! Each call that the tool hears is logged, with the library's file in place of a domain.
//!
//! | `STAND_IN_MODE` | The tool |
//! |---|---|
//! | `count` | Logs nothing |
//! | `rocprof-sys` | Keeps start/end ranges on a stack for each thread |

#[path = "log.rs"]
pub(crate) mod log;

use std::cell::Cell;
use std::ffi::c_char;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

/// Whether the tool is paused. Only the newer library can set this.
pub(crate) static PAUSED: AtomicBool = AtomicBool::new(false);
/// The id of a range that the tool did not hear.
const UNHEARD: u64 = u64::MAX;

thread_local! {
    static DEPTH: Cell<u64> = const { Cell::new(0) };
    static LAST_STARTED: Cell<u64> = const { Cell::new(0) };
}

fn own_file() -> String {
    // SAFETY: `dladdr` fills in our own file's name.
    unsafe {
        let mut info = std::mem::zeroed();
        libc::dladdr(own_file as _, &mut info);
        log::text(info.dli_fname)
    }
}

pub(crate) fn record(call: &str, id: u64, text: Option<*const c_char>) {
    static QUIET: AtomicBool = AtomicBool::new(false);
    log::spoil_errno();
    if QUIET.load(SeqCst) || log::mode() == "count" {
        return QUIET.store(true, SeqCst);
    }
    // SAFETY: the client passes C strings.
    let text = text.map(|text| unsafe { log::text(text) });
    log::log(call, id, &own_file(), &text.unwrap_or_default());
}

/// Returns whether the tool receives a range's end now. In ROCm 6, whose library ends in `.so.0`, a
/// paused tool does not.
fn hears_an_end() -> bool {
    !PAUSED.load(SeqCst) || !own_file().ends_with(".so.0")
}

#[unsafe(no_mangle)]
extern "C" fn roctxMarkA(text: *const c_char) {
    if !PAUSED.load(SeqCst) {
        record("mark", 0, Some(text));
    }
}

#[unsafe(no_mangle)]
extern "C" fn roctxRangePushA(text: *const c_char) -> i32 {
    if !PAUSED.load(SeqCst) {
        DEPTH.set(DEPTH.get() + 1);
        record("push", 0, Some(text));
    }
    0
}

#[unsafe(no_mangle)]
extern "C" fn roctxRangePop() -> i32 {
    if hears_an_end() {
        assert!(DEPTH.get() > 0, "a pop whose push the tool never heard");
        DEPTH.set(DEPTH.get() - 1);
        record("pop", 0, None);
    }
    0
}

#[unsafe(no_mangle)]
extern "C" fn roctxRangeStartA(text: *const c_char) -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    if PAUSED.load(SeqCst) {
        return UNHEARD;
    }
    let id = NEXT.fetch_add(1, SeqCst);
    LAST_STARTED.set(id);
    record("start", id, Some(text));
    id
}

#[unsafe(no_mangle)]
extern "C" fn roctxRangeStop(id: u64) {
    if hears_an_end() {
        assert!(
            id != UNHEARD && id != 0,
            "an end whose start the tool never heard"
        );
        let is_innermost_here = LAST_STARTED.get() == id;
        assert!(is_innermost_here || log::mode() != "rocprof-sys");
        record("end", id, None);
    }
}
