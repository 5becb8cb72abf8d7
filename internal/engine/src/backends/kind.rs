//! A back end that is compiled in, whether or not it comes to listen.

use gpu_annotate_core::backends::backend::{Backend, Unattached};
use gpu_annotate_core::settings::{Request, Settings};
use gpu_annotate_sys::{Failure, os};

pub type Outcome = Result<&'static dyn Backend, Unattached>;

#[allow(unused_variables)]
pub trait BackendKind: Sync {
    /// Its cargo feature, which is its name in `status()`.
    fn feature(&self) -> &'static str;
    /// Whether `GPU_ANNOTATE` asks for it by name. The user is then told if it does not attach.
    fn is_named_in(&self, request: Request) -> bool;
    fn attach(&self, settings: &'static Settings) -> Outcome;

    fn runs_on_this_target(&self) -> bool {
        os::IS_SUPPORTED
    }
    /// Whether it would attach now. `None` if only attaching tells.
    #[cfg(feature = "tracing")]
    fn foresee(&self, request: Request, standby_was_called: bool) -> Option<bool> {
        None
    }
    /// Pauses a tool that obeys even if the back end is not attached.
    fn set_paused(&self, request: Request, is_attached: bool, paused: bool) -> Result<(), Failure> {
        Ok(())
    }
}
