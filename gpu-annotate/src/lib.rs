//! Put a program's own phases on a GPU profiler's timeline.
//!
//! ```
//! use gpu_annotate::{Color, counter, mark, range, scope};
//!
//! #[range(color = "green")]
//! fn solve(steps: usize) {
//!     mark!("converging in {steps} steps");
//!     for step in 0..steps {
//!         scope!("step", payload = step, color = Color::palette(step));
//!         counter!("residual", 1.0 / (step + 1) as f64);
//!     }
//! }
//! solve(5);
//! ```
//!
//! Libraries add annotations and enable no features. Applications pick any combination of these:
//!
//! | Feature | Annotations go to |
//! |---|---|
//! | none | nowhere: they are checked, and compile to nothing |
//! | `nvtx` | NVIDIA Nsight Systems and Nsight Compute, when one launched the program |
//! | `roctx` | AMD rocprofv3, rocprof and rocprof-sys, when one launched the program |
//! | `trace` | a Perfetto file and a table, with `GPU_ANNOTATE=trace,summary` |
//! | `cupti` | the same, with CUDA's kernels, with `GPU_ANNOTATE=trace,kernels` |
//! | `sink` | the program's own back end |
//! | `tracing` | (adds a layer that turns `tracing` spans and events into annotations) |
//! | `off-in-release` | nowhere, unless debug assertions are on |
//!
//! With a feature on and no back end listening, an annotation is *idle*: it costs a load and a
//! branch, and its arguments are not evaluated. If a timeline is empty, print [`status()`].
//!
//! [`range`] lists the options that all macros share. For names known only at run time, and for
//! begin/end callbacks, use [`Event`].

#![no_std]
#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(not(all(
    feature = "trace",
    any(debug_assertions, not(feature = "off-in-release"))
)))]
#[macro_use]
mod no_recorder;

// The public API calls `engine`, which is one of two modules with the same interface. That makes a
// program compile in the same way whether annotations are on or off.
#[allow(missing_docs, reason = "what is reachable from outside is hidden")]
#[cfg_attr(
    all(
        feature = "__backend",
        any(debug_assertions, not(feature = "off-in-release"))
    ),
    path = "on.rs"
)]
#[cfg_attr(
    not(all(
        feature = "__backend",
        any(debug_assertions, not(feature = "off-in-release"))
    )),
    path = "off/mod.rs"
)]
mod engine;

/// Implements `Debug` without showing any field, so that the output is the same on and off.
macro_rules! opaque_debug {
    ($($name:ident),*) => {$(
        impl core::fmt::Debug for $name {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    )*};
}

mod api;

#[doc(hidden)]
pub use api::private as __private;
#[cfg(feature = "sink")]
pub use api::sink;
pub use api::{capture, memory, resource};

pub use api::control::{ENABLED, flush, is_active, name_thread, pause, resume};
pub use api::counter::Counter;
pub use api::device::{name_context, name_device, name_event};
pub use api::event::{Event, ScopeGuard, pop};
#[cfg(feature = "tracing")]
pub use api::layer::Layer;
pub use api::macros::range;
pub use api::names::{Domain, Name};
pub use api::queue::{Queue, Work};
pub use api::range::Range;
pub use api::status::{Status, status};
pub use api::stream::Stream;
pub use api::summary::summary;
pub use gpu_annotate_types::color::Color;
pub use gpu_annotate_types::device::Device;
pub use gpu_annotate_types::level::Level;
pub use gpu_annotate_types::summary::{Summary, SummaryNode, SummaryRow};
pub use gpu_annotate_types::vendor_error::VendorError;
