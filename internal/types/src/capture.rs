//! The error type of captures, measurements and snapshots.

use super::owned::OwnedText;
use core::fmt;

/// The error of a failed capture, measurement or snapshot. It prints the cause and the fix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CaptureError {
    cause: Cause,
    /// The message for [`Cause::File`], with the path and the OS error. Empty for other causes.
    detail: OwnedText,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Cause {
    NotCompiled,
    NotArmed,
    TooLate,
    AlreadyRunning,
    NoRing,
    Forked,
    Busy,
    File,
}

/// Creates a [`Cause::File`] error that prints `detail` as its whole message.
#[doc(hidden)]
pub fn file_error(detail: OwnedText) -> CaptureError {
    let cause = Cause::File;
    CaptureError { cause, detail }
}

#[doc(hidden)]
impl Cause {
    #[inline]
    pub fn error(self) -> CaptureError {
        CaptureError {
            cause: self,
            detail: OwnedText::default(),
        }
    }
}

impl fmt::Display for CaptureError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.cause {
            Cause::NotCompiled => f.write_str(
                "the recorder is not compiled in; build with gpu-annotate's cargo feature `trace` (and without `off-in-release`), and set GPU_ANNOTATE=standby or call `capture::standby()`",
            ),
            Cause::NotArmed => f.write_str(
                "the recorder is not armed; set GPU_ANNOTATE=standby, or call `capture::standby()` before the first annotation",
            ),
            Cause::TooLate => f.write_str(
                "`capture::standby()` must come before the first annotation, in a `main` that has no `#[range]`; or set GPU_ANNOTATE=standby",
            ),
            Cause::AlreadyRunning => f.write_str("a capture is running already; finish that one first"),
            Cause::NoRing => f.write_str("there is no ring to take a snapshot of; set GPU_ANNOTATE=ring"),
            Cause::Forked => f.write_str(
                "this capture belongs to the process that this one was forked from; start another here",
            ),
            Cause::Busy => f.write_str(
                "the recorder is busy: this call came from inside it, through an allocator, or the process is exiting",
            ),
            Cause::File => write!(f, "{}", self.detail),
        }
    }
}

impl core::error::Error for CaptureError {}
