//! An NVTX3 client: the injection handshake, and the calls that a tool implements.
//!
//! A call that the tool does not implement does nothing, as in NVIDIA's headers.
//!
//! Safe functions here pass the caller's raw handles and addresses to the tool: those of streams,
//! contexts, events, resources and memory. This assumes that the tool uses them as keys or lets the
//! driver check them, and never reads through them. That holds for NVIDIA's tools.

pub mod abi;
mod attach;
mod attributes;
mod calls;
mod counters;
mod driver_marker;
mod event_calls;
mod extension;
mod memory;
mod once;
mod payload;
mod tables;

pub use attach::{AttachError, INJECTION_PATH, NO_TOOL, Tool};
pub use attributes::{Attributes, Blob, Message, Payload, Text};
pub use calls::{CudaObject, Domain, Resource, SyncStep, SyncUser};
pub use driver_marker::driver_marker_exists;
pub use event_calls::{DomainCalls, EventCalls, PlainCalls};
pub use payload::FieldType;
