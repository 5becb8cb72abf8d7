//! The trait through which start-up finds and attaches each back end.

use gpu_annotate_core::backends::backend::{Backend, Unattached};
use gpu_annotate_core::settings::{Request, Settings};
use gpu_annotate_sys::{Failure, os};

/// The attached back end, or the reason why it did not attach.
pub type Outcome = Result<&'static dyn Backend, Unattached>;

/// A back end that is compiled in, whether or not it attaches in this run.
#[allow(unused_variables)]
pub trait BackendKind: Sync {
    /// Returns the back end's cargo feature, which is also its name in `status()`.
    fn feature(&self) -> &'static str;
    /// Returns whether `GPU_ANNOTATE` names this back end. If so, a failure to attach is reported
    /// to the user.
    fn is_named_in(&self, request: Request) -> bool;
    /// Looks for the back end's tool, and attaches to it.
    fn attach(&self, settings: &'static Settings) -> Outcome;

    /// Returns whether the compilation target has what the back end needs, such as shared
    /// libraries.
    fn runs_on_this_target(&self) -> bool {
        os::IS_SUPPORTED
    }
    /// Predicts whether the back end would attach now. Returns `None` if the only way to know is to
    /// attach it.
    #[cfg(feature = "tracing")]
    fn would_attach(&self, request: Request, standby_was_called: bool) -> Option<bool> {
        None
    }
    /// Pauses or resumes a tool that obeys these calls even when the back end is not attached.
    fn set_paused(&self, request: Request, is_attached: bool, paused: bool) -> Result<(), Failure> {
        Ok(())
    }
}
