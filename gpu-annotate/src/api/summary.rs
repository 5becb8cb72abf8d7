//! The recorder's figures.

use crate::engine;
use gpu_annotate_types::summary::Summary;

/// The figures of all ranges that have ended, and all marks, on every thread.
///
/// It is empty unless the recorder runs: the `trace` feature, and `GPU_ANNOTATE=summary`, `tree` or
/// `trace`. For a test, [`capture::measure`](crate::capture::measure) is better: it leaves out other
/// threads, and fails if nothing is recorded.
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
