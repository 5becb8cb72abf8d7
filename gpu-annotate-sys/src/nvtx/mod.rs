//! An NVTX3 client: the injection handshake, and the calls that a tool fills in.
//!
//! Any call that the tool left empty does nothing, as in NVIDIA's headers.

pub mod abi;
mod calls;
mod counters;
mod extension;
mod handshake;
mod memory;
mod payload;
mod prepared;

pub use calls::{CudaObject, Domain, Event, Message, Payload, Resource, SyncStep, SyncUser, Text};
pub use handshake::{INJECTION_PATH, Refusal, Tool};
pub use payload::{Blob, FieldType};
pub use prepared::Prepared;
