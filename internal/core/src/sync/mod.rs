//! Sharing between threads, in ways that survive a fork.

pub mod lock;
pub mod primitives;
#[cfg(feature = "ring")]
pub mod ring;
pub mod slot;
pub mod table;
pub mod wait;
