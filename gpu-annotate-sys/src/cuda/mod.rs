//! Bindings to the CUDA driver, used only if the program has already loaded and started it.
//!
//! Compute Sanitizer reports every driver call that fails, so these functions avoid calls that can.

mod contexts;
pub(crate) mod found;
pub mod graph_captures;

use crate::{Failure, Library, check};
use contexts::{Context, PrimaryContexts};
use found::Found;
use std::ffi::{c_int, c_uint, c_void};
use std::ptr::null_mut;

type PointerAttributes =
    unsafe extern "system" fn(c_uint, *const c_int, *const *mut c_void, u64) -> c_int;

const FILE_NAME: &str = if cfg!(windows) {
    "nvcuda.dll"
} else {
    "libcuda.so"
};

/// The handle `CU_STREAM_LEGACY`, which every blocking stream synchronises with.
pub const LEGACY_STREAM: usize = 1;
const CAPTURE_STATUS_NONE: c_int = 0;
/// The error that `cuStreamIsCapturing` returns for the legacy stream while a blocking stream is
/// capturing.
const CAPTURE_IMPLICIT: c_int = 906;
const POINTER_CONTEXT: c_int = 1;
const POINTER_RANGE_START: c_int = 11;
const POINTER_POOL: c_int = 17;

/// Each constant's C name and value, for a test against cuda.h.
pub const CONSTANTS: &[(&str, u64)] = &[
    ("(size_t)CU_STREAM_LEGACY", LEGACY_STREAM as u64),
    ("CU_STREAM_CAPTURE_STATUS_NONE", CAPTURE_STATUS_NONE as u64),
    (
        "CUDA_ERROR_STREAM_CAPTURE_IMPLICIT",
        CAPTURE_IMPLICIT as u64,
    ),
    ("CU_POINTER_ATTRIBUTE_CONTEXT", POINTER_CONTEXT as u64),
    (
        "CU_POINTER_ATTRIBUTE_RANGE_START_ADDR",
        POINTER_RANGE_START as u64,
    ),
    ("CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE", POINTER_POOL as u64),
];

/// The driver's functions. A method whose function the driver lacks does nothing.
pub struct Driver {
    current: unsafe extern "system" fn(*mut Context) -> c_int,
    synchronize: Option<unsafe extern "system" fn() -> c_int>,
    is_capturing: Option<unsafe extern "system" fn(usize, *mut c_int) -> c_int>,
    profiler_start: Option<unsafe extern "system" fn() -> c_int>,
    profiler_stop: Option<unsafe extern "system" fn() -> c_int>,
    pointer_attributes: Option<PointerAttributes>,
    primary: Option<PrimaryContexts>,
}

impl Driver {
    /// Returns the driver if the program has started it. Returns `None` before `cuInit`, during
    /// shutdown and in a forked child. It never loads or starts the driver.
    pub fn started() -> Option<&'static Self> {
        Self::loaded().filter(|driver| driver.context().is_some())
    }

    /// Returns whether the program has loaded the driver, started or not. This makes no driver
    /// call.
    pub fn is_loaded() -> bool {
        Self::loaded().is_some()
    }

    fn loaded() -> Option<&'static Self> {
        static DRIVER: Found<Driver> = Found::nothing();
        DRIVER.get_or_search(|| Self::of(&Library::loaded(FILE_NAME)?))
    }

    fn of(library: &Library) -> Option<Self> {
        // SAFETY: the fields' types are those of cuda.h and cudaProfiler.h.
        unsafe {
            Some(Self {
                current: library.function(c"cuCtxGetCurrent")?,
                synchronize: library.function(c"cuCtxSynchronize"),
                is_capturing: library.function(c"cuStreamIsCapturing"),
                profiler_start: library.function(c"cuProfilerStart"),
                profiler_stop: library.function(c"cuProfilerStop"),
                pointer_attributes: library.function(c"cuPointerGetAttributes"),
                primary: PrimaryContexts::of(library),
            })
        }
    }

    /// Returns this thread's current context, which may be null. Returns `None` if the driver is
    /// not running.
    fn context(&self) -> Option<Context> {
        let mut context = null_mut();
        // SAFETY: allowed at any time, and the pointer is valid.
        let code = unsafe { (self.current)(&mut context) };
        (code == 0).then_some(context)
    }

    /// Returns whether this thread has a current context.
    pub fn has_context(&self) -> bool {
        self.context().is_some_and(|context| !context.is_null())
    }

    /// Runs `visit` in this thread's context, if it has one, and then in every other active primary
    /// context. It creates no context.
    pub fn each_active_context(&self, mut visit: impl FnMut()) {
        let Some(own) = self.context() else { return };
        if !own.is_null() {
            visit();
        }
        if let Some(primary) = &self.primary {
            primary.visit_others(own, visit);
        }
    }

    /// Returns whether this live stream is capturing a graph. For [`LEGACY_STREAM`], returns whether
    /// any blocking stream of the current context is; the driver reports that as an error.
    pub fn is_capturing(&self, stream: usize) -> bool {
        let Some(query) = self.is_capturing else {
            return false;
        };
        let mut status = CAPTURE_STATUS_NONE;
        // SAFETY: the pointer is valid. The stream is built in, or the program registered it as live.
        let code = unsafe { query(stream, &mut status) };
        code == CAPTURE_IMPLICIT || code == 0 && status != CAPTURE_STATUS_NONE
    }

    /// Returns whether an allocation of the current context begins at `address`. Also returns
    /// `true` if the driver cannot tell.
    pub fn may_have_allocation_at(&self, address: usize) -> bool {
        let Some(ask) = self.pointer_attributes else {
            return true;
        };
        let (mut owner, mut start, mut pool): (Context, u64, usize) = (null_mut(), 0, 0);
        let attributes = [POINTER_CONTEXT, POINTER_RANGE_START, POINTER_POOL];
        let answers = [
            (&raw mut owner).cast(),
            (&raw mut start).cast(),
            (&raw mut pool).cast(),
        ];
        // SAFETY: each output has its attribute's type. The driver looks the address up, and does
        // not read through it.
        let code = unsafe { ask(3, attributes.as_ptr(), answers.as_ptr(), address as u64) };
        // A pool's memory belongs to no context, and its range may be the whole pool's.
        let cannot_tell = code != 0 || pool != 0;
        let is_in_this_context = owner.is_null() || Some(owner) == self.context();
        cannot_tell || (is_in_this_context && start == address as u64)
    }

    /// Waits for all work in the current context.
    pub fn synchronize(&self) -> Result<(), Failure> {
        call("cuCtxSynchronize", self.synchronize)
    }

    /// Calls `cuProfilerStop` or `cuProfilerStart`. The thread must have a current context.
    pub fn set_paused(&self, paused: bool) -> Result<(), Failure> {
        if paused {
            call("cuProfilerStop", self.profiler_stop)
        } else {
            call("cuProfilerStart", self.profiler_start)
        }
    }
}

fn call(
    name: &'static str,
    function: Option<unsafe extern "system" fn() -> c_int>,
) -> Result<(), Failure> {
    match function {
        // SAFETY: it takes no arguments, and the driver checks its own state.
        Some(function) => check(name, unsafe { function() }),
        None => Ok(()),
    }
}
