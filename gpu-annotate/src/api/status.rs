//! Reports the state of each back end, which explains why a timeline is empty.

use crate::engine;
use core::fmt;

/// The cargo features that are back ends, and whether each is enabled in this build.
const FEATURES: [(&str, bool); 4] = [
    ("nvtx", cfg!(feature = "nvtx")),
    ("roctx", cfg!(feature = "roctx")),
    ("trace", cfg!(feature = "trace")),
    ("sink", cfg!(feature = "sink")),
];

/// Reports which back ends are compiled in and attached, and why. Calling it starts the back ends.
///
/// ```
/// eprintln!("{}", gpu_annotate::status());
/// ```
#[inline]
#[must_use]
pub fn status() -> Status {
    engine::is_active();
    Status(())
}

/// The result of [`status`]. It prints one line for each back end, in wording that may change.
///
/// ```
/// let status = gpu_annotate::status();
/// assert!(!status.is_attached("nvtx"), "no profiler launched this example:\n{status}");
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Status(());

impl Status {
    /// Returns whether the back end `"nvtx"`, `"roctx"`, `"trace"` or `"sink"` is compiled in.
    #[must_use]
    pub fn is_compiled(&self, backend: &str) -> bool {
        engine::ENABLED && FEATURES.contains(&(backend, true))
    }

    /// Returns whether the back end with this name, such as `"nvtx"`, is receiving annotations.
    #[must_use]
    pub fn is_attached(&self, backend: &str) -> bool {
        engine::is_attached(backend)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let state = match (engine::ENABLED, engine::is_active()) {
            (false, _) => "off",
            (true, false) => "idle",
            (true, true) => "active",
        };
        write!(f, "gpu-annotate is {state}")?;
        for (name, enabled) in FEATURES {
            write!(f, "\n  {name}: ")?;
            if enabled {
                engine::describe_backend(name, f)?;
            } else {
                write!(f, "not compiled in; enable the cargo feature `{name}`")?;
            }
        }
        engine::describe_settings(f)
    }
}
