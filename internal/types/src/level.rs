//! Levels of detail.

/// How much detail an annotation is. `GPU_ANNOTATE_FILTER` decides which levels are shown.
///
/// ```
/// gpu_annotate::Event::new("cache probe").level(gpu_annotate::Level::Trace).mark();
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Level {
    /// Shown unless filtered out.
    #[default]
    Info,
    /// Shown on request.
    Debug,
    /// The finest detail.
    Trace,
}
