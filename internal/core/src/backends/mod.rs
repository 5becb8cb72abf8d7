//! What a back end implements, and the list of those that listen.

pub mod backend;
pub mod receiver;
pub mod runtime;
pub mod stream;
