//! Bindings to the HIP runtime, used only if the program has already loaded and started it.

#[cfg(target_os = "linux")]
mod thread_storage;

use crate::cuda::found::Found;
use crate::{Failure, Library, check};
use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const FILE_NAME: &str = "libamdhip64";

/// The handle of the null stream, which every blocking stream synchronises with.
pub const NULL_STREAM: usize = 0;
const CAPTURE_STATUS_NONE: c_int = 0;
/// The result of querying unfinished work. Older runtimes keep it as the thread's last error.
const NOT_READY: c_int = 600;
/// The error that `hipStreamIsCapturing` returns for the null stream while a blocking stream is
/// capturing.
const CAPTURE_IMPLICIT: c_int = 906;

/// The HIP runtime's functions.
pub struct Runtime {
    system_info: unsafe extern "C" fn(c_int, *mut c_void) -> c_int,
    synchronize: unsafe extern "C" fn() -> c_int,
    is_capturing: Option<unsafe extern "C" fn(usize, *mut c_int) -> c_int>,
    peek_error: Option<unsafe extern "C" fn() -> c_int>,
    take_error: Option<unsafe extern "C" fn() -> c_int>,
    /// The id of the process in which the runtime was first seen running, or 0.
    process: AtomicU32,
}

impl Runtime {
    /// Returns the runtime if the program has started it. Returns `None` in a child forked from a
    /// running runtime, where a wait would never end.
    pub fn started() -> Option<&'static Self> {
        static RUNTIME: Found<Runtime> = Found::nothing();
        let runtime = RUNTIME.get_or_search(Self::loaded)?;
        if !runtime.is_up() {
            return None;
        }
        let process = std::process::id();
        let first = runtime
            .process
            .compare_exchange(0, process, Relaxed, Relaxed);
        (first == Ok(0) || first == Err(process)).then_some(runtime)
    }

    fn loaded() -> Option<Self> {
        let hsa = Library::loaded("libhsa-runtime64")?;
        let hip = Library::loaded(FILE_NAME)?;
        // SAFETY: the fields' types are those of hsa.h and hip_runtime_api.h.
        unsafe {
            Some(Self {
                system_info: hsa.function(c"hsa_system_get_info")?,
                synchronize: hip.function(c"hipDeviceSynchronize")?,
                is_capturing: hip.function(c"hipStreamIsCapturing"),
                peek_error: hip.function(c"hipPeekAtLastError"),
                take_error: hip.function(c"hipGetLastError"),
                process: AtomicU32::new(0),
            })
        }
    }

    /// Returns whether the runtime has started. Nearly every HIP call would start it, so this asks
    /// HSA, the layer beneath it.
    fn is_up(&self) -> bool {
        let mut major_version = 0u16;
        // SAFETY: attribute 0 is a `u16`. Before HSA is up the call fails, and starts nothing.
        unsafe { (self.system_info)(0, (&raw mut major_version).cast()) == 0 }
    }

    /// Returns the thread's last error, if the program has not read it yet. Any other HIP call may
    /// erase that error.
    pub fn unread_error(&self) -> Option<c_int> {
        // SAFETY: takes no arguments.
        let code = unsafe { self.peek_error?() };
        (code != 0 && code != NOT_READY).then_some(code)
    }

    /// Returns whether this live stream is capturing a graph. For [`NULL_STREAM`], returns whether any
    /// blocking stream is; the runtime reports that as an error.
    pub fn is_capturing(&self, stream: usize) -> bool {
        let Some(query) = self.is_capturing else {
            return false;
        };
        let mut status = CAPTURE_STATUS_NONE;
        // SAFETY: the pointer is valid. The stream is built in, or the program registered it as live.
        let code = unsafe { query(stream, &mut status) };
        self.withdraw_error(code);
        code == CAPTURE_IMPLICIT || code == 0 && status != CAPTURE_STATUS_NONE
    }

    /// Waits for this thread's current device.
    pub fn synchronize(&self) -> Result<(), Failure> {
        // SAFETY: takes no arguments.
        check("hipDeviceSynchronize", unsafe { (self.synchronize)() })
    }

    /// Clears the thread's last error after a query of ours has set it, so that the program does
    /// not see it.
    fn withdraw_error(&self, code: c_int) {
        let Some(take_error) = self.take_error else {
            return;
        };
        if code != 0 {
            // SAFETY: takes no arguments.
            unsafe { take_error() };
        }
    }
}

/// Returns `false` only if this thread has certainly never called HIP.
///
/// HIP cannot be asked, since any call binds the thread to device 0. But every call also writes to
/// HIP's thread-local storage, and that can be inspected.
pub fn may_be_used_by_this_thread() -> bool {
    #[cfg(target_os = "linux")]
    return !thread_storage::is_untouched(FILE_NAME);
    #[cfg(not(target_os = "linux"))]
    true
}
