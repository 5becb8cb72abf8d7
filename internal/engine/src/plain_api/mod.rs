//! The implementation of the public API's functions and types.

#[cfg(feature = "trace")]
pub mod captures;
pub mod control;
pub mod event_builder;
pub mod names;
pub mod objects;
pub mod pushes;
pub mod status;
