//! CUPTI's functions.

use super::abi;
use crate::{Failure, Library, check};
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::{null, null_mut};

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
}

impl Cupti {
    /// The error is the name of a function that the library lacks.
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
            })
        }
    }

    /// The library's `CUPTI_API_VERSION`.
    pub fn version(&self) -> Result<u32, Failure> {
        let mut version = 0;
        // SAFETY: the pointer is valid.
        check("cuptiGetVersion", unsafe { (self.version)(&mut version) })?;
        Ok(version)
    }

    /// The clock of the records' times, in nanoseconds. On Linux it is the wall clock.
    ///
    /// CUPTI would take ours instead, but from 12.6 to 13.0 it then loses kernels' times.
    pub fn now(&self) -> Option<u64> {
        let mut now = 0;
        // SAFETY: the pointer is valid.
        (unsafe { (self.timestamp)(&mut now) } == 0).then_some(now)
    }

    /// An error's name in the headers, if the library gives it.
    pub fn error_name(&self, code: i32) -> Option<&'static str> {
        let mut name = null();
        // SAFETY: the pointer is valid, and is given a constant of the library, or nothing.
        unsafe {
            (self.result_name)(code, &mut name);
            constant_text(name)
        }
    }

    /// How many records CUPTI has dropped since the last call.
    pub(super) fn take_dropped(&self) -> u64 {
        let mut dropped = 0;
        // SAFETY: no context means the global queue, and the pointer is valid.
        unsafe { (self.dropped)(null_mut(), 0, &mut dropped) };
        dropped as u64
    }

    /// The callback ids of a domain's functions that are a [`Call`]. They are found by name, so that
    /// those of newer releases are included.
    pub fn launch_calls(&self, domain: u32) -> Vec<(u32, &'static str)> {
        /// Release 13 has about 800 in its larger domain.
        const MOST_IDS: u32 = 2048;
        let mut calls = Vec::new();
        for id in 1..MOST_IDS {
            let mut name = null();
            // SAFETY: the pointer is valid, and is given a constant of the library, or nothing.
            let name = unsafe {
                (self.callback_name)(domain, id, &mut name);
                constant_text(name)
            };
            match name {
                Some(name) if Call::of(name).is_some() => calls.push((id, name)),
                _ => {}
            }
        }
        calls
    }
}

/// # Safety
/// `text` is null, or a C string that is never freed.
pub(super) unsafe fn constant_text(text: *const c_char) -> Option<&'static str> {
    if text.is_null() {
        return None;
    }
    // SAFETY: the caller vouches for it.
    unsafe { CStr::from_ptr(text) }.to_str().ok()
}

/// What one of CUDA's functions means for a device.
#[derive(Clone, Copy, PartialEq)]
pub enum Call {
    /// It launches a kernel or a graph.
    Launch,
    /// It copies or sets memory, which may need no device.
    Transfer,
    /// From now on, some launches go into a graph and not to the device.
    BeginCapture,
    /// The end of that.
    EndCapture,
}

impl Call {
    pub(super) fn of(function: &str) -> Option<Self> {
        let function = function.trim_start_matches('_');
        let action = function
            .strip_prefix("cuda")
            .or(function.strip_prefix("cu"))?;
        let calls = [
            ("LaunchHostFunc", None),
            ("Launch", Some(Self::Launch)),
            ("GraphLaunch", Some(Self::Launch)),
            ("Memcpy", Some(Self::Transfer)),
            ("Memset", Some(Self::Transfer)),
            ("StreamBeginCapture", Some(Self::BeginCapture)),
            ("StreamEndCapture", Some(Self::EndCapture)),
        ];
        calls.iter().find(|(verb, _)| action.starts_with(verb))?.1
    }
}
