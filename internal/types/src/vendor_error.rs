//! The error type of calls into CUDA, HIP and ROCTX.

use core::fmt;

/// An error code that a function of a GPU vendor's library returned.
///
/// ```
/// if let Err(error) = gpu_annotate::pause() {
///     eprintln!("{} gave {}", error.call, error.code);
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VendorError {
    /// The name of the function that failed, such as `cuProfilerStop`.
    pub call: &'static str,
    /// The vendor's error code.
    pub code: i32,
}

#[doc(hidden)]
pub fn new(call: &'static str, code: i32) -> VendorError {
    VendorError { call, code }
}

impl fmt::Display for VendorError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} returned error {}", self.call, self.code)?;
        if self.code == 201 && self.call.starts_with("cu") {
            f.write_str(" (this thread has no current CUDA context)")?;
        }
        Ok(())
    }
}

impl core::error::Error for VendorError {}
