//! A kernel's mangled name, as CUPTI passes it.

use std::ffi::{CStr, c_char};
use std::marker::PhantomData;

/// A C string whose length has not been measured. Symbols can have thousands of characters, so
/// callers recognize a known one by its address and never read it again.
#[derive(Clone, Copy)]
pub struct Symbol<'a>(*const c_char, PhantomData<&'a CStr>);

impl<'a> Symbol<'a> {
    /// # Safety
    /// `text` is null, or a C string that lasts for `'a`.
    #[inline(always)]
    pub(super) unsafe fn new(text: *const c_char) -> Self {
        Self(text, PhantomData)
    }

    /// Returns the string's address, or 0 if there is no name. Another name can get the same address
    /// after a module is unloaded.
    #[inline(always)]
    pub fn address(self) -> u64 {
        self.0 as usize as u64
    }

    /// Returns the name, which is empty if CUPTI gave none.
    pub fn to_bytes(self) -> &'a [u8] {
        if self.0.is_null() {
            return &[];
        }
        // SAFETY: the caller of `new` has vouched for the pointer.
        unsafe { CStr::from_ptr(self.0) }.to_bytes()
    }
}
