//! The back end for the built-in recorder.

use super::kind::{BackendKind, Outcome};
use gpu_annotate_core::settings::{Request, Settings};

pub struct RecorderKind;

impl BackendKind for RecorderKind {
    fn feature(&self) -> &'static str {
        "trace"
    }

    fn is_named_in(&self, request: Request) -> bool {
        request.wants_recorder()
    }

    /// The recorder must not attach before start-up, since the program may still ask for standby.
    #[cfg(feature = "tracing")]
    fn would_attach(&self, request: Request, standby_was_called: bool) -> Option<bool> {
        Some(standby_was_called || request.wants_recorder())
    }

    fn attach(&self, settings: &'static Settings) -> Outcome {
        gpu_annotate_recorder::attach(settings)
    }
}
