//! The `engine` module of an off build: `gpu-annotate-engine`'s interface with no state or code.

pub mod allocations;
mod args;
mod control;
pub mod expansion;
#[cfg(feature = "tracing")]
pub mod foreign;
mod plain;
pub mod streams;

pub use crate::no_recorder::{captures, queues};
pub use args::Args;
pub(crate) use control::*;
pub use plain::{EventBuilder, HeldDomain, OpenRange, Pushed, Registered, Stage, WatchedObject};

#[doc(hidden)]
#[macro_export]
macro_rules! __gpu_annotate_choose {
    ({ $($on:tt)* } { $($off:tt)* }) => { $($off)* };
}
