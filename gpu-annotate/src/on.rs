//! The `engine` module of a build with a back end, which forwards to `gpu-annotate-engine`.

#[cfg(not(feature = "trace"))]
pub use crate::no_recorder::{captures, queues};
pub use gpu_annotate_engine::*;

pub const ENABLED: bool = true;

#[doc(hidden)]
#[macro_export]
macro_rules! __gpu_annotate_choose {
    ({ $($on:tt)* } { $($off:tt)* }) => { $($on)* };
}
