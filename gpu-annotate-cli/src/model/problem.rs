//! Faults in the input that the command reports to the user.

use std::fmt::Display;
use std::path::Path;

/// Something wrong with one file, which does not stop the work on the others.
#[derive(Clone, Debug)]
pub struct Problem {
    pub message: String,
    /// The problem is more than a run's early end can explain, so the command exits with status 2.
    pub is_bad_input: bool,
}

impl Problem {
    pub fn note(path: &Path, cause: impl Display) -> Self {
        Self {
            message: format!("{}: {cause}", path.display()),
            is_bad_input: false,
        }
    }

    pub fn bad_input(path: &Path, cause: impl Display) -> Self {
        Self {
            is_bad_input: true,
            ..Self::note(path, cause)
        }
    }

    pub fn newer_format(path: &Path, version: u64) -> Self {
        let known = gpu_annotate_trace::format::VERSION;
        let cause = format!(
            "the trace has format version {version}, and this command knows versions up to {known}; \
             install a newer gpu-annotate-cli"
        );
        Self::bad_input(path, cause)
    }
}
