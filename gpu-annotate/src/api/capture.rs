//! Recording a part of a long run: on demand, or after the fact.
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
//! All of this needs the feature `trace` and a recorder that is *armed*: by [`standby`], or by any of
//! `standby`, `ring`, `trace`, `summary` and `tree` in `GPU_ANNOTATE`.

pub use gpu_annotate_types::capture::CaptureError;

use crate::engine::captures::{self, AsPath};
use gpu_annotate_types::summary::Summary;

/// Arms the recorder, as `GPU_ANNOTATE=standby` does, beside whatever that variable asks for.
/// Without the feature `trace`, and with `GPU_ANNOTATE=off`, it does nothing.
///
/// # Errors
/// If something was annotated before, and the recorder was not armed then.
#[inline]
pub fn standby() -> Result<(), CaptureError> {
    captures::standby()?;
    #[cfg(feature = "tracing")]
    super::layer::ask_again();
    Ok(())
}

/// A recording of all threads into a file of its own. Dropping it finishes the file too.
///
/// A range that is open at the start is left out. One that is open at the finish ends there, with
/// the argument `unfinished`.
#[must_use = "a capture ends when it is dropped"]
pub struct Capture(captures::Started);
opaque_debug!(Capture);

impl Capture {
    /// Starts to record to this path, where it replaces only a trace or an empty file.
    ///
    /// # Errors
    /// If the recorder is not armed, another capture is running, or the file cannot be written.
    #[inline]
    pub fn start<K>(path: impl AsPath<K>) -> Result<Self, CaptureError> {
        captures::start(path).map(Self)
    }

    /// Completes the file, and gives the figures of this capture alone. Any thread may call it.
    ///
    /// # Errors
    /// If the file could not be written to its end, or this is a forked child of the process that
    /// started the capture.
    #[inline]
    pub fn finish(self) -> Result<Summary, CaptureError> {
        self.0.finish()
    }
}

/// Runs `work`, and gives its result and the figures of this thread's annotations in it. It writes
/// no file, and other threads, such as other tests, make no difference.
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
/// If the recorder is not armed. `work` is not run then, so no check can pass on nothing.
#[inline]
pub fn measure<R>(work: impl FnOnce() -> R) -> Result<(R, Summary), CaptureError> {
    let measuring = captures::start_measuring()?;
    let value = work();
    Ok((value, measuring.finish()?))
}

/// Writes what the ring of `GPU_ANNOTATE=ring` holds now. Recording goes on meanwhile.
///
/// ```no_run
/// if let Err(error) = gpu_annotate::capture::snapshot("why.pftrace") {
///     eprintln!("{error}");
/// }
/// ```
///
/// # Errors
/// If there is no ring, or the file cannot be written. Only a trace or an empty file is replaced.
#[inline]
pub fn snapshot<K>(path: impl AsPath<K>) -> Result<(), CaptureError> {
    captures::snapshot(path)
}
