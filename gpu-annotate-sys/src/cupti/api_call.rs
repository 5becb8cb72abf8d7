//! One call of a CUDA function, as a callback sees it at its entry or its return.

use super::abi;
use super::calls::Cupti;
use super::functions::{Function, Role};
use super::symbol::Symbol;
use std::ffi::c_void;

/// The handle `CU_STREAM_PER_THREAD`. Those below it stand for the legacy default stream.
const PER_THREAD_STREAM: usize = 2;

/// A call that this thread is entering or returning from.
#[derive(Clone, Copy)]
pub struct ApiCall<'a> {
    function: Function,
    data: &'a abi::Call,
}

impl<'a> ApiCall<'a> {
    /// # Safety
    /// CUPTI has passed `data` to a callback for `function`, which lasts for `'a`.
    #[inline(always)]
    pub(super) unsafe fn new(function: Function, data: &'a abi::Call) -> Self {
        Self { function, data }
    }

    /// Returns the function that is called.
    #[inline(always)]
    pub fn function(self) -> Function {
        self.function
    }

    /// Returns the id that the call shares with its records, and with the driver's calls nested in it.
    #[inline(always)]
    pub fn correlation(self) -> u32 {
        self.data.correlation
    }

    /// Returns the call's error code. It is 0 for success, and at the call's entry.
    #[inline(always)]
    pub fn result(self) -> i32 {
        if self.data.site == abi::CALL_ENTERED {
            return 0;
        }
        // SAFETY: at a return, the pointer leads to the result, which for all our functions is an enum.
        unsafe { self.data.result.cast::<i32>().as_ref() }.map_or(0, |code| *code)
    }

    /// Returns the kernel's symbol, if the call launches a kernel.
    #[inline(always)]
    pub fn symbol(self) -> Option<Symbol<'a>> {
        let is_valid = self.function.role() == Role::Launch && !self.data.symbol.is_null();
        // SAFETY: the header promises a C string for launches.
        is_valid.then(|| unsafe { Symbol::new(self.data.symbol) })
    }

    /// Returns the handle of the executable graph that the call replays or updates, or 0.
    pub fn executable(self) -> usize {
        if !matches!(self.function.role(), Role::GraphLaunch | Role::GraphUpdate) {
            return 0;
        }
        // SAFETY: the graph is the first parameter of all functions in these roles.
        unsafe { handle_at(self.data.parameters, 0) }.unwrap_or(0)
    }

    /// Returns the handle of the stream that a successful call has used, if the function is among the
    /// [`STREAM_PARAMETERS`](super::STREAM_PARAMETERS).
    #[inline]
    pub fn stream(self) -> Option<usize> {
        if self.data.site == abi::CALL_ENTERED || self.result() != 0 {
            return None;
        }
        let place = self.function.stream_parameter()?;
        // SAFETY: the table gives a field of this function's parameters. The configuration that they
        // point to is the caller's, and the driver has accepted it.
        let handle = unsafe {
            let mut fields = self.data.parameters;
            if place.is_in_configuration {
                fields = handle_at(fields, 0)? as *const c_void;
            }
            handle_at(fields, place.offset)?
        };
        let is_per_thread = handle == 0 && place.defaults_to_per_thread;
        Some(if is_per_thread {
            PER_THREAD_STREAM
        } else {
            handle
        })
    }

    /// Returns the id that records use for the call's [`stream`](Self::stream).
    ///
    /// CUPTI crashes on a handle that is not a live stream, so this is the only way to ask for an id.
    pub fn stream_id(self, cupti: &Cupti) -> Option<u32> {
        let handle = self.stream()?;
        // A predefined handle means a different stream in each context.
        let context = match handle {
            ..=PER_THREAD_STREAM => self.data.context,
            _ => std::ptr::null_mut(),
        };
        // SAFETY: the driver has just accepted the handle, in a call that has not returned yet.
        unsafe { cupti.stream_id(context, handle as *mut c_void) }
    }
}

/// Reads a pointer-sized field of a struct.
///
/// # Safety
/// `fields` is null, or leads to a struct that has such a field at `offset`.
unsafe fn handle_at(fields: *const c_void, offset: usize) -> Option<usize> {
    // SAFETY: the caller vouches for the field.
    (!fields.is_null()).then(|| unsafe { fields.byte_add(offset).cast::<usize>().read() })
}
