//! The engine of a build with a back end. `off/` mirrors what this module exports.

#![cfg_attr(
    not(all(
        feature = "nvtx",
        feature = "roctx",
        feature = "cupti",
        feature = "sink",
        feature = "tracing"
    )),
    allow(
        dead_code,
        reason = "each feature reads its own part; a build with all of them finds what none does"
    )
)]

mod backends;
mod base;
mod config;
mod front;
mod model;
mod runtime;

#[cfg(not(feature = "trace"))]
pub use crate::no_recorder::{captures, queues};
pub use front::args::Args;
#[cfg(feature = "sink")]
pub use front::control::install_sink;
pub use front::control::{flush, name_object, name_thread, set_paused};
pub use front::draft::Draft;
pub use front::expansion;
#[cfg(feature = "tracing")]
pub use front::foreign;
pub use front::names::{HeldDomain, Registered, if_active};
pub use front::objects::{Stage, WatchedObject};
pub use front::pushes::{Pushed, pop};
pub use front::status::{describe_backend, describe_settings, is_attached};
pub use runtime::range::OpenRange;
pub use runtime::start_up::is_active;
pub use runtime::{allocations, streams};
#[cfg(feature = "trace")]
pub use {backends::recorder::queues, front::captures};

pub const ENABLED: bool = true;

#[doc(hidden)]
#[macro_export]
macro_rules! __gpu_annotate_choose {
    ({ $($on:tt)* } { $($off:tt)* }) => { $($on)* };
}
