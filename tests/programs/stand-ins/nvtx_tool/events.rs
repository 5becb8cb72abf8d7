//! Marks and ranges. An event's structured values follow it in the log, as the call `fields`.

use crate::Function;
use crate::handles::{self, Domain, Handle, name};
use crate::log::{log, mode, spoil_errno, text};
use crate::payloads;
use std::cell::Cell;
use std::ffi::c_char;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// Maximum size of an event. nsys drops a longer push, and its pop then closes the enclosing range.
const LONGEST_EVENT: usize = 65_284;
const PAYLOAD_BLOBS: u32 = 0xDFBD_0009;

#[repr(C)]
struct Attributes {
    version: u16,
    size: u16,
    category_and_color: [u32; 3],
    payload_type: u32,
    blob_count: i32,
    payload: u64,
    message_type: i32,
    message: *const c_char,
}

#[derive(Clone, Copy)]
enum Total {
    Marks,
    Pushes,
    Pops,
    PopsWithoutPush,
}

static ONLY_COUNTING: AtomicBool = AtomicBool::new(false);
static TOTALS: [AtomicU64; 4] = [const { AtomicU64::new(0) }; 4];
thread_local!(static DEPTH: Cell<u64> = const { Cell::new(0) });

pub fn only_count() {
    extern "C" fn log_totals() {
        log("totals", 0, "", &format!("{TOTALS:?}"));
    }
    if !ONLY_COUNTING.swap(true, Relaxed) {
        // SAFETY: this library is never unloaded.
        unsafe { libc::atexit(log_totals) };
    }
}

/// Counts a call, and returns whether it should also be logged.
fn count(total: Total) -> bool {
    spoil_errno();
    TOTALS[total as usize].fetch_add(1, Relaxed);
    !ONLY_COUNTING.load(Relaxed)
}

fn log_event(call: &str, id: u64, domain: Domain, event: &Attributes) {
    assert_eq!((event.version, event.size), (3, 48));
    let (message, inline_bytes) = match event.message_type {
        1 => {
            // SAFETY: the type says that it is a C string.
            let message = unsafe { text(event.message) };
            let bytes = message.len();
            (message, bytes)
        }
        3 => {
            // SAFETY: the type says that it is one of our handles.
            let handle = unsafe { event.message.cast::<Handle>().as_ref() }.unwrap();
            handle.owner.assert_is(domain);
            (name(Some(handle)).into(), 0)
        }
        other => panic!("message type {other}"),
    };
    log(call, id, name(domain), &message);
    let mut blob_bytes = 0;
    if event.payload_type == PAYLOAD_BLOBS {
        // SAFETY: the type says that the payload points to that many blobs.
        let blobs = unsafe {
            std::slice::from_raw_parts(event.payload as *const _, event.blob_count as usize)
        };
        blob_bytes = payloads::log_fields(domain, blobs);
    }
    assert!(inline_bytes + blob_bytes <= LONGEST_EVENT);
}

fn mark(domain: Domain, event: &Attributes) {
    if count(Total::Marks) {
        log_event("mark", 0, domain, event);
    }
}

fn push(domain: Domain, event: &Attributes) -> i32 {
    DEPTH.set(DEPTH.get() + 1);
    if count(Total::Pushes) {
        log_event("push", 0, domain, event);
    }
    -1
}

fn pop(domain: Domain) -> i32 {
    match DEPTH.get().checked_sub(1) {
        Some(depth) => DEPTH.set(depth),
        None => assert!(
            !count(Total::PopsWithoutPush),
            "Score-P aborts at an empty pop"
        ),
    }
    if count(Total::Pops) {
        log("pop", 0, name(domain), "");
    }
    -1
}

fn start(domain: Domain, event: &Attributes) -> u64 {
    // Ids start at 0, which Score-P returns for every range.
    static NEXT: AtomicU64 = AtomicU64::new(0);
    let id = NEXT.fetch_add(1, Relaxed);
    log_event("start", id, domain, event);
    id
}

fn end(domain: Domain, id: u64) {
    log("end", id, name(domain), "");
}

extern "C" fn name_thread(thread: u32, pointer: *const c_char) {
    // SAFETY: takes no arguments.
    let own = unsafe { libc::gettid() };
    assert_eq!(thread as i32, own, "nsys needs the kernel's id");
    // SAFETY: the client passes a C string.
    log("thread", thread.into(), "", &unsafe { text(pointer) });
}

fn name_category(domain: Domain, id: u32, pointer: *const c_char) {
    // SAFETY: the client passes a C string.
    log("category", id.into(), name(domain), &unsafe {
        text(pointer)
    });
}

/// Defines the plain and the domain form of each call. Like CUPTI, the domain form silently drops a
/// call whose domain is null, unless the tool has no plain forms.
macro_rules! both_forms {
    ($($call:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        mod plain {
            use super::{Attributes, c_char};
            $(pub extern "C" fn $call($($argument: $type),*) $(-> $result)? {
                super::$call(None, $($argument),*)
            })*
        }
        mod in_domain {
            use super::{Attributes, Domain, c_char, mode};
            $(pub extern "C" fn $call(domain: Domain, $($argument: $type),*) $(-> $result)? {
                if domain.is_none() && mode() != "domains-only" {
                    return Default::default();
                }
                super::$call(domain, $($argument),*)
            })*
        }
    };
}

both_forms! {
    mark(event: &Attributes);
    push(event: &Attributes) -> i32;
    pop() -> i32;
    start(event: &Attributes) -> u64;
    end(id: u64);
    name_category(id: u32, name: *const c_char);
}

/// Returns the module, the call id and the function of each cell that the tool fills in this mode.
pub fn cells(mode: &str) -> Vec<(u32, usize, Function)> {
    let plain_calls = vec![
        (1, 1, plain::mark as _),
        (1, 4, plain::start as _),
        (1, 7, plain::end as _),
        (1, 8, plain::push as _),
        (1, 11, plain::pop as _),
        (1, 12, plain::name_category as _),
    ];
    let domain_calls = vec![
        (5, 1, in_domain::mark as _),
        (5, 2, in_domain::start as _),
        (5, 3, in_domain::end as _),
        (5, 4, in_domain::push as _),
        (5, 5, in_domain::pop as _),
        (5, 8, in_domain::name_category as _),
        (5, 10, handles::register as _),
        (5, 12, handles::create as _),
        (5, 14, handles::destroy as _),
    ];
    match mode {
        "empty" | "sanitizer" => Vec::new(),
        "push-only" => vec![(1, 8, plain::push as _)],
        "plain" => plain_calls,
        "domains-only" => domain_calls,
        _ => [plain_calls, domain_calls, vec![(1, 14, name_thread as _)]].concat(),
    }
}
