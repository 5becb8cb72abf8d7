//! Functions that query, pause, resume and flush the back ends.

use crate::engine::{self, if_active};
use gpu_annotate_types::argument::Text;
use gpu_annotate_types::vendor_error::VendorError;

/// Whether any back end is compiled in. If none is, every annotation compiles to nothing.
///
/// ```
/// let backends = ["nvtx", "roctx", "trace", "sink"];
/// let has_one = backends.iter().any(|name| gpu_annotate::status().is_compiled(name));
/// assert_eq!(gpu_annotate::ENABLED, has_one);
/// ```
pub const ENABLED: bool = engine::ENABLED;

/// Returns whether a profiler, the recorder or a sink is listening. The answer never changes.
///
/// ```
/// if gpu_annotate::is_active() {
///     let costly = (1..=20u64).product::<u64>();
///     gpu_annotate::Event::new("checksum").payload(costly).mark();
/// }
/// ```
#[inline]
pub fn is_active() -> bool {
    engine::is_active()
}

/// Names the calling thread with a string or `format_args!`. Rust's thread names need no such call.
///
/// ```
/// gpu_annotate::name_thread(format_args!("rank {}", 3));
/// ```
#[inline]
pub fn name_thread<K>(name: impl Text<K>) {
    if_active(name, engine::name_thread);
}

/// Asks the profiler to stop collecting, and stops the recorder, until [`resume`]. Calls do not nest.
///
/// This calls `roctxProfilerPause`, and `cuProfilerStop` if the program has initialised CUDA.
///
/// ```
/// gpu_annotate::pause()?;
/// // warm up
/// gpu_annotate::resume()?;
/// # Ok::<(), gpu_annotate::VendorError>(())
/// ```
///
/// # Errors
/// Returns the first error from a vendor's library. The other back ends are still paused.
#[inline]
pub fn pause() -> Result<(), VendorError> {
    engine::set_paused(true)
}

/// Resumes collection after [`pause`], by calling `cuProfilerStart` and `roctxProfilerResume`.
///
/// ```
/// if let Err(error) = gpu_annotate::resume() {
///     eprintln!("{error}");
/// }
/// ```
///
/// # Errors
/// Returns the first error from a vendor's library. The other back ends are still resumed.
#[inline]
pub fn resume() -> Result<(), VendorError> {
    engine::set_paused(false)
}

/// Waits until everything recorded so far, on any thread, is in the recorder's file. This is needed
/// only before `exec`, `_exit` or `abort`.
///
/// ```
/// gpu_annotate::mark!("about to exec");
/// gpu_annotate::flush();
/// ```
#[inline]
pub fn flush() {
    engine::flush();
}
