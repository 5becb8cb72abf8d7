//! Records part of a long run, either on demand or after the fact.
//!
//! ```
//! use gpu_annotate::capture::{self, Capture};
//!
//! capture::standby()?; // before the first annotation
//! # if !gpu_annotate::status().is_compiled("trace") { return Ok(()); }
//! # let path = std::env::temp_dir().join(format!("capture-{}.pftrace", std::process::id()));
//! gpu_annotate::mark!("not recorded");
//!
//! let capture = Capture::start(&path)?;
//! gpu_annotate::mark!("recorded");
//! let summary = capture.finish()?;
//! assert_eq!(summary.rows().len(), 1);
//! # std::fs::remove_file(path).unwrap();
//! # Ok::<(), capture::CaptureError>(())
//! ```
//!
//! This module needs the feature `trace` and an *armed* recorder. To arm it, call [`standby`], or
//! put any of `standby`, `ring`, `trace`, `summary` and `tree` in `GPU_ANNOTATE`.

pub use gpu_annotate_types::capture::CaptureError;

use crate::engine::captures::{self, AsPath};
use gpu_annotate_types::summary::Summary;

/// Arms the recorder like `GPU_ANNOTATE=standby`, in addition to whatever that variable asks for.
/// It does nothing without the feature `trace`, or with `GPU_ANNOTATE=off`.
///
/// # Errors
/// Fails if the program has already made an annotation while the recorder was not armed.
#[inline]
pub fn standby() -> Result<(), CaptureError> {
    captures::standby()?;
    #[cfg(feature = "tracing")]
    super::layer::refresh_interest();
    Ok(())
}

/// A recording of all threads into a separate file. Dropping it also finishes the file.
///
/// Ranges that are already open when the capture starts are left out. Ranges that are still open
/// when it finishes end there, and get the argument `unfinished`.
#[must_use = "a capture ends when it is dropped"]
pub struct Capture(captures::Started);
opaque_debug!(Capture);

impl Capture {
    /// Starts recording to `path`. An existing file is replaced only if it is a trace or is empty.
    ///
    /// # Errors
    /// Fails if the recorder is not armed, another capture runs, or the file cannot be written.
    #[inline]
    pub fn start<K>(path: impl AsPath<K>) -> Result<Self, CaptureError> {
        captures::start(path).map(Self)
    }

    /// Completes the file, and returns the statistics of this capture. Any thread may call it.
    ///
    /// # Errors
    /// Fails if the file could not be written completely, or in a forked child of the process that
    /// started the capture.
    #[inline]
    pub fn finish(self) -> Result<Summary, CaptureError> {
        self.0.finish()
    }
}

/// Runs `work`, and returns its result with the statistics of the annotations that it made on this
/// thread. No file is written, and other threads, such as other tests, do not affect the result.
///
/// ```
/// use gpu_annotate::{capture, scope};
///
/// capture::standby()?;
/// # if !gpu_annotate::status().is_compiled("trace") { return Ok(()); }
/// let ((), summary) = capture::measure(|| {
///     for _ in 0..3 {
///         scope!("step");
///     }
/// })?;
/// assert_eq!(summary.get("", "step").unwrap().calls, 3);
/// # Ok::<(), capture::CaptureError>(())
/// ```
///
/// # Errors
/// Fails without running `work` if the recorder is not armed, so a test cannot pass on no data.
#[inline]
pub fn measure<R>(work: impl FnOnce() -> R) -> Result<(R, Summary), CaptureError> {
    let measuring = captures::start_measuring()?;
    let value = work();
    Ok((value, measuring.finish()?))
}

/// Writes the current contents of the `GPU_ANNOTATE=ring` buffer to a file. Recording continues.
///
/// ```no_run
/// if let Err(error) = gpu_annotate::capture::snapshot("why.pftrace") {
///     eprintln!("{error}");
/// }
/// ```
///
/// # Errors
/// Fails if there is no ring, or `path` cannot be written. Only a trace or empty file is replaced.
#[inline]
pub fn snapshot<K>(path: impl AsPath<K>) -> Result<(), CaptureError> {
    captures::snapshot(path)
}
