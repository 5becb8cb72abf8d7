//! The traits that a back end implements, and the list of attached back ends.

pub mod backend;
pub mod receiver;
pub mod runtime;
pub mod stream;
