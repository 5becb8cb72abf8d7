//! The functions that we call in CUPTI's library.

use super::abi;
use crate::{Failure, Library, check};
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::{null, null_mut};

/// The lowest [`Cupti::version`] of release 13.
pub const RELEASE_13: u32 = 130_000;

/// An opaque handle of the driver, such as a `CUstream` or a `CUgraphNode`.
type Handle = *mut c_void;
/// A function that returns an object's id. It is `None` in a release that lacks it.
type IdGetter<T> = Option<unsafe extern "system" fn(Handle, *mut T) -> c_int>;

/// The functions of one copy of CUPTI.
#[derive(Clone, Copy)]
pub struct Cupti {
    pub(super) subscribe:
        unsafe extern "system" fn(*mut *mut c_void, abi::OnCall, *mut c_void) -> c_int,
    pub(super) unsubscribe: unsafe extern "system" fn(*mut c_void) -> c_int,
    pub(super) enable_callback: unsafe extern "system" fn(u32, *mut c_void, u32, u32) -> c_int,
    pub(super) register_buffers:
        unsafe extern "system" fn(abi::OnRequest, abi::OnComplete) -> c_int,
    pub(super) enable: unsafe extern "system" fn(u32) -> c_int,
    pub(super) disable: unsafe extern "system" fn(u32) -> c_int,
    pub(super) flush: unsafe extern "system" fn(u32) -> c_int,
    pub(super) next_record: unsafe extern "system" fn(*mut u8, usize, *mut *mut u8) -> c_int,
    dropped: unsafe extern "system" fn(*mut c_void, u32, *mut usize) -> c_int,
    timestamp: unsafe extern "system" fn(*mut u64) -> c_int,
    version: unsafe extern "system" fn(*mut u32) -> c_int,
    callback_name: unsafe extern "system" fn(u32, u32, *mut *const c_char) -> c_int,
    result_name: unsafe extern "system" fn(c_int, *mut *const c_char) -> c_int,
    stream_id: Option<unsafe extern "system" fn(Handle, Handle, u8, *mut u32) -> c_int>,
    pub(super) graph_id: IdGetter<u32>,
    pub(super) executable_id: IdGetter<u32>,
    pub(super) node_id: IdGetter<u64>,
}

impl Cupti {
    /// Looks up the functions in `library`. The error names a required function that is missing.
    pub fn of(library: &Library) -> Result<Self, &'static CStr> {
        macro_rules! find {
            ($name:literal) => {
                library.function($name).ok_or($name)?
            };
        }
        // SAFETY: the fields' types are those of CUPTI's headers.
        unsafe {
            Ok(Self {
                subscribe: find!(c"cuptiSubscribe"),
                unsubscribe: find!(c"cuptiUnsubscribe"),
                enable_callback: find!(c"cuptiEnableCallback"),
                register_buffers: find!(c"cuptiActivityRegisterCallbacks"),
                enable: find!(c"cuptiActivityEnable"),
                disable: find!(c"cuptiActivityDisable"),
                flush: find!(c"cuptiActivityFlushAll"),
                next_record: find!(c"cuptiActivityGetNextRecord"),
                dropped: find!(c"cuptiActivityGetNumDroppedRecords"),
                timestamp: find!(c"cuptiGetTimestamp"),
                version: find!(c"cuptiGetVersion"),
                callback_name: find!(c"cuptiGetCallbackName"),
                result_name: find!(c"cuptiGetResultString"),
                stream_id: library.function(c"cuptiGetStreamIdEx"),
                graph_id: library.function(c"cuptiGetGraphId"),
                executable_id: library.function(c"cuptiGetGraphExecId"),
                node_id: library.function(c"cuptiGetGraphNodeId"),
            })
        }
    }

    /// Returns the library's `CUPTI_API_VERSION`.
    pub fn version(&self) -> Result<u32, Failure> {
        let mut version = 0;
        // SAFETY: the pointer is valid.
        check("cuptiGetVersion", unsafe { (self.version)(&mut version) })?;
        Ok(version)
    }

    /// Reads the clock that records use, in nanoseconds. On Linux it is the wall clock.
    ///
    /// CUPTI can use a client's clock instead, but releases 12.6 to 13.0 then lose kernels' times.
    pub fn now(&self) -> Option<u64> {
        let mut now = 0;
        // SAFETY: the pointer is valid.
        (unsafe { (self.timestamp)(&mut now) } == 0).then_some(now)
    }

    /// Returns the name of a CUPTI error code, if the library knows it.
    pub fn error_name(&self, code: i32) -> Option<&'static str> {
        let mut name = null();
        // SAFETY: the pointer is valid, and is given a constant of the library, or nothing.
        unsafe {
            (self.result_name)(code, &mut name);
            constant_text(name)
        }
    }

    /// Returns how many records CUPTI has dropped since the last call.
    pub fn take_dropped(&self) -> u64 {
        let mut dropped = 0;
        // SAFETY: no context means the global queue, and the pointer is valid.
        unsafe { (self.dropped)(null_mut(), 0, &mut dropped) };
        dropped as u64
    }

    /// Returns the name of the API function that has this callback id, if there is one.
    pub(super) fn callback_name(&self, domain: u32, id: u32) -> Option<&'static str> {
        let mut name = null();
        // SAFETY: the pointer is valid, and is given a constant of the library, or nothing.
        unsafe {
            (self.callback_name)(domain, id, &mut name);
            constant_text(name)
        }
    }

    /// Returns the id that records use for a stream.
    ///
    /// # Safety
    /// `stream` is a live stream of `context`, or one of CUDA's predefined handles.
    pub(super) unsafe fn stream_id(&self, context: Handle, stream: Handle) -> Option<u32> {
        let mut id = 0;
        // SAFETY: the caller vouches for the handles, and the pointer is valid.
        (unsafe { self.stream_id?(context, stream, 0, &mut id) } == 0).then_some(id)
    }
}

/// Asks one of CUPTI's `cuptiGet...Id` functions for the id of an object.
///
/// # Safety
/// `object` is null, or a live object of the type that `getter` takes.
pub(super) unsafe fn id_of<T: Default>(getter: IdGetter<T>, object: Handle) -> Option<T> {
    let (getter, mut id) = (getter.filter(|_| !object.is_null())?, T::default());
    // SAFETY: the caller vouches for the object, and the pointer is valid.
    (unsafe { getter(object, &mut id) } == 0).then_some(id)
}

/// # Safety
/// `text` is null, or a C string that is never freed.
unsafe fn constant_text(text: *const c_char) -> Option<&'static str> {
    if text.is_null() {
        return None;
    }
    // SAFETY: the caller vouches for it.
    unsafe { CStr::from_ptr(text) }.to_str().ok()
}
