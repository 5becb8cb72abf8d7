//! The verbosity level of an annotation.

/// An annotation's level of detail. `GPU_ANNOTATE_FILTER` decides which levels are shown.
///
/// ```
/// gpu_annotate::Event::new("cache probe").level(gpu_annotate::Level::Trace).mark();
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Level {
    /// The default level, which is shown unless a filter hides it.
    #[default]
    Info,
    /// Extra detail, which is hidden unless the filter enables `debug` or `trace`.
    Debug,
    /// The finest detail, which is hidden unless the filter enables `trace`.
    Trace,
}
