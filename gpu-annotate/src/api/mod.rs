//! The public API. Most items check their arguments and call `engine`; `layer` adapts `tracing`.

pub mod capture;
pub mod control;
pub mod counter;
pub mod device;
pub mod event;
#[cfg(feature = "tracing")]
pub mod layer;
pub mod macros;
pub mod memory;
pub mod names;
pub mod private;
pub mod queue;
pub mod range;
pub mod resource;
#[cfg(feature = "sink")]
pub mod sink;
pub mod status;
pub mod stream;
pub mod summary;
