//! The list of back ends that are compiled in. No other part of the engine names a back end.

mod kind;
#[cfg(feature = "nvtx")]
mod nvtx;
#[cfg(feature = "trace")]
mod recorder;
#[cfg(feature = "roctx")]
mod roctx;
#[cfg(feature = "sink")]
mod sink;

pub use kind::Outcome;
#[cfg(feature = "sink")]
pub use sink::install as install_sink;

use gpu_annotate_core::backends::backend::{Backend, Unattached};
use gpu_annotate_core::settings::{Request, Settings};
use kind::BackendKind;
use std::sync::OnceLock;

pub const COMPILED: &[&dyn BackendKind] = &[
    #[cfg(feature = "nvtx")]
    &nvtx::NvtxKind,
    #[cfg(feature = "roctx")]
    &roctx::RoctxKind,
    #[cfg(feature = "trace")]
    &recorder::RecorderKind,
    #[cfg(feature = "sink")]
    &sink::SinkKind,
];
pub const COUNT: usize = COMPILED.len();

/// Returns the cargo features that the request needs and this build lacks.
pub fn missing_features(request: Request) -> impl Iterator<Item = &'static str> {
    let features = [
        ("nvtx", request.nvtx && !cfg!(feature = "nvtx")),
        ("roctx", request.roctx && !cfg!(feature = "roctx")),
        (
            "trace",
            request.wants_recorder() && !cfg!(feature = "trace"),
        ),
        ("cupti", request.kernels && !cfg!(feature = "cupti")),
    ];
    features
        .into_iter()
        .filter_map(|(feature, is_missing)| is_missing.then_some(feature))
}

/// Attaches the back end with this index in [`COMPILED`]. If `will_any_listen` has already attached
/// it, returns that instance.
pub fn attach(index: usize, settings: &'static Settings) -> Outcome {
    static ATTACHED: [OnceLock<&'static dyn Backend>; COUNT] = [const { OnceLock::new() }; COUNT];
    if settings.request.off {
        return Err(Unattached::quiet("turned off by GPU_ANNOTATE"));
    }
    if !COMPILED[index].runs_on_this_target() {
        return Err(Unattached::quiet(
            "it cannot work on this target, which has no threads, files or shared libraries",
        ));
    }
    if let Some(backend) = ATTACHED[index].get() {
        return Ok(*backend);
    }
    let backend = COMPILED[index].attach(settings)?;
    Ok(*ATTACHED[index].get_or_init(|| backend))
}

/// Predicts whether start-up would attach any back end. A vendor's tool can be detected only by
/// attaching to it, so this may attach one, which start-up then reuses.
#[cfg(feature = "tracing")]
pub fn will_any_listen(settings: &'static Settings, standby_was_called: bool) -> bool {
    let will_listen = |index: usize| {
        let kind = COMPILED[index];
        let predicted = kind.would_attach(settings.request, standby_was_called);
        kind.runs_on_this_target() && predicted.unwrap_or_else(|| attach(index, settings).is_ok())
    };
    !settings.request.off && (0..COUNT).any(will_listen)
}
