//! The back ends that are compiled in. Nothing else names one.

#[cfg(feature = "nvtx")]
mod nvtx;
#[cfg(feature = "trace")]
mod recorder;
#[cfg(feature = "roctx")]
mod roctx;
#[cfg(feature = "sink")]
mod sink;

#[cfg(feature = "sink")]
pub use sink::install as install_sink;

use crate::engine::config::settings::{Request, Settings};
use crate::engine::model::backend::{Backend, Unattached};
use gpu_annotate_sys::os;
use std::sync::OnceLock;

type Attach = fn(&'static Settings) -> Result<&'static dyn Backend, Unattached>;

/// Each back end's feature, and how it attaches.
pub const COMPILED: &[(&str, Attach)] = &[
    #[cfg(feature = "nvtx")]
    ("nvtx", nvtx::attach),
    #[cfg(feature = "roctx")]
    ("roctx", roctx::attach),
    #[cfg(feature = "trace")]
    ("trace", recorder::attach),
    #[cfg(feature = "sink")]
    ("sink", sink::attach),
];
pub const COUNT: usize = COMPILED.len();

/// Those that the request needs, and this build lacks.
pub fn missing_features(request: Request) -> impl Iterator<Item = &'static str> {
    let features = [
        ("nvtx", request.nvtx && !cfg!(feature = "nvtx")),
        ("roctx", request.roctx && !cfg!(feature = "roctx")),
        ("trace", request.names("trace") && !cfg!(feature = "trace")),
        ("cupti", request.kernels && !cfg!(feature = "cupti")),
    ];
    features
        .into_iter()
        .filter_map(|(feature, is_missing)| is_missing.then_some(feature))
}

/// Attaches one of [`COMPILED`], unless [`will_any_listen`] has done so.
pub fn attach(
    index: usize,
    settings: &'static Settings,
) -> Result<&'static dyn Backend, Unattached> {
    static ATTACHED: [OnceLock<&'static dyn Backend>; COUNT] = [const { OnceLock::new() }; COUNT];
    if let Some(backend) = ATTACHED[index].get() {
        return Ok(*backend);
    }
    let (_, attach) = COMPILED[index];
    let backend = attach(settings)?;
    Ok(*ATTACHED[index].get_or_init(|| backend))
}

/// What start-up would find now. A vendor's tool can only be found by attaching to it, which is kept
/// for start-up; the recorder is left alone, as the program may still ask for standby.
pub fn will_any_listen(settings: &'static Settings, wishes_standby: bool) -> bool {
    let will_listen = |index: usize| match COMPILED[index] {
        ("trace", _) => os::IS_SUPPORTED && (wishes_standby || settings.request.names("trace")),
        (feature, _) => (os::IS_SUPPORTED || feature == "sink") && attach(index, settings).is_ok(),
    };
    !settings.request.off && (0..COUNT).any(will_listen)
}
