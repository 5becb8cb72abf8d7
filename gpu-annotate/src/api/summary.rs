//! Gives a program access to the recorder's statistics.

use crate::engine;
use gpu_annotate_types::summary::Summary;

/// Returns the statistics of all marks and of all ranges that have ended so far, on every thread.
///
/// The result is empty unless the `trace` feature is on and `GPU_ANNOTATE` has `summary`, `tree` or
/// `trace`. In a test, prefer [`capture::measure`](crate::capture::measure), which leaves out other
/// threads and fails if nothing is being recorded.
///
/// ```
/// # unsafe { std::env::set_var("GPU_ANNOTATE", "summary") };
/// # if !gpu_annotate::status().is_compiled("trace") { return; }
/// // With GPU_ANNOTATE=summary:
/// for _ in 0..3 {
///     gpu_annotate::scope!("step");
/// }
/// let summary = gpu_annotate::summary();
/// assert_eq!(summary.get("", "step").unwrap().calls, 3);
/// println!("{summary}");
/// ```
#[inline]
#[must_use]
pub fn summary() -> Summary {
    engine::captures::summary()
}
