//! Bindings to `libroctx64` and `librocprofiler-sdk-roctx`.

use crate::{Failure, Library, check};
use std::ffi::{CStr, c_char, c_int, c_void};

/// The functions of one ROCTX library. A method whose function the library lacks does nothing.
#[derive(Clone, Copy)]
pub struct Roctx {
    mark: unsafe extern "C" fn(*const c_char),
    push: unsafe extern "C" fn(*const c_char) -> c_int,
    pop: unsafe extern "C" fn() -> c_int,
    start: Option<unsafe extern "C" fn(*const c_char) -> u64>,
    stop: Option<unsafe extern "C" fn(u64)>,
    pause: Option<unsafe extern "C" fn(u64) -> c_int>,
    resume: Option<unsafe extern "C" fn(u64) -> c_int>,
    name_thread: Option<unsafe extern "C" fn(*const c_char) -> c_int>,
    name_device: Option<unsafe extern "C" fn(*const c_char, c_int) -> c_int>,
    name_stream: Option<unsafe extern "C" fn(*const c_char, *const c_void) -> c_int>,
}

impl Roctx {
    /// Looks up the library's functions. Returns `None` unless it has mark, push and pop.
    pub fn of(library: &Library) -> Option<Self> {
        // SAFETY: the types are those of roctx.h, and the pointer for the thread id is valid.
        unsafe {
            let roctx = Self {
                mark: library.function(c"roctxMarkA")?,
                push: library.function(c"roctxRangePushA")?,
                pop: library.function(c"roctxRangePop")?,
                start: library.function(c"roctxRangeStartA"),
                stop: library.function(c"roctxRangeStop"),
                pause: library.function(c"roctxProfilerPause"),
                resume: library.function(c"roctxProfilerResume"),
                name_thread: library.function(c"roctxNameOsThread"),
                name_device: library.function(c"roctxNameHipDevice"),
                name_stream: library.function(c"roctxNameHipStream"),
            };
            // The newer library registers with the tool in its first call, and loses every marker
            // if that overlaps another registration. Make it now, once, with a harmless call.
            if let Some(thread_id) =
                library.function::<unsafe extern "C" fn(*mut u64) -> c_int>(c"roctxGetThreadId")
            {
                thread_id(&mut 0);
            }
            Some(roctx)
        }
    }

    /// Sends a mark.
    #[inline]
    pub fn mark(&self, text: &CStr) {
        // SAFETY: the text is valid during the call, and tools copy it.
        unsafe { (self.mark)(text.as_ptr()) }
    }

    /// Opens a push/pop range on this thread.
    #[inline]
    pub fn push(&self, text: &CStr) {
        // SAFETY: the string is valid during the call, and tools copy it.
        unsafe { (self.push)(text.as_ptr()) };
    }

    /// Closes this thread's innermost range.
    #[inline]
    pub fn pop(&self) {
        // SAFETY: takes no arguments.
        unsafe { (self.pop)() };
    }

    /// Returns whether the library supports start/end ranges.
    pub fn can_start(&self) -> bool {
        self.start.is_some() && self.stop.is_some()
    }

    /// Opens a start/end range, and returns its id.
    #[inline]
    pub fn start(&self, text: &CStr) -> u64 {
        let Some(start) = self.start else { return 0 };
        // SAFETY: the string is valid during the call, and tools copy it.
        unsafe { start(text.as_ptr()) }
    }

    /// Closes the start/end range with this id.
    #[inline]
    pub fn stop(&self, id: u64) {
        if let Some(stop) = self.stop {
            // SAFETY: the id is a plain number.
            unsafe { stop(id) };
        }
    }

    /// Returns whether the library can pause and resume, which only the newer one can.
    pub fn can_pause(&self) -> bool {
        self.pause.is_some() && self.resume.is_some()
    }

    /// Pauses or resumes the tool for the whole process. rocprofv3 aborts at a second pause.
    pub fn set_paused(&self, paused: bool) -> Result<(), Failure> {
        let (name, call) = if paused {
            ("roctxProfilerPause", self.pause)
        } else {
            ("roctxProfilerResume", self.resume)
        };
        let Some(call) = call else { return Ok(()) };
        // SAFETY: thread id 0 means the process.
        check(name, unsafe { call(0) })
    }

    /// Names the calling thread.
    pub fn name_thread(&self, name: &CStr) {
        if let Some(call) = self.name_thread {
            // SAFETY: the string is valid during the call, and tools copy it.
            unsafe { call(name.as_ptr()) };
        }
    }

    /// Names a HIP device.
    pub fn name_device(&self, ordinal: c_int, name: &CStr) {
        if let Some(call) = self.name_device {
            // SAFETY: the string is valid during the call, and tools copy it.
            unsafe { call(name.as_ptr(), ordinal) };
        }
    }

    /// Names a HIP stream.
    pub fn name_stream(&self, handle: usize, name: &CStr) {
        if let Some(call) = self.name_stream {
            // SAFETY: the name is valid during the call. The handle comes from the program and is
            // unchecked, so this assumes that the tool uses it only as a key, as AMD's tools do.
            unsafe { call(name.as_ptr(), handle as *const c_void) };
        }
    }
}
