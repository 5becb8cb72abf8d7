//! What [gpu-annotate](https://docs.rs/gpu-annotate) calls in a build with a back end. Depend on that
//! crate instead: this one changes with every release.
//!
//! The module `off` of that crate mirrors what this one exports.

#![allow(
    missing_docs,
    reason = "it is private to one release, and says what a name does not"
)]

mod arguments;
mod backends;
mod callsite;
mod dispatch;
mod entry;
mod plain_api;
mod registries;
mod start_up;

pub use arguments::args::Args;
pub use callsite::expansion;
#[cfg(feature = "tracing")]
pub use callsite::foreign;
pub use dispatch::range::OpenRange;
#[cfg(feature = "trace")]
pub use gpu_annotate_recorder::queues;
#[cfg(feature = "trace")]
pub use plain_api::captures;
#[cfg(feature = "sink")]
pub use plain_api::control::install_sink;
pub use plain_api::control::{flush, name_object, name_thread, set_paused};
pub use plain_api::event_builder::EventBuilder;
pub use plain_api::names::{HeldDomain, Registered, if_active};
pub use plain_api::objects::{Stage, WatchedObject};
pub use plain_api::pushes::{Pushed, pop};
pub use plain_api::status::{describe_backend, describe_settings, is_attached};
pub use registries::{allocations, streams};
pub use start_up::is_active;
