//! Synchronisation primitives that keep working in a forked child.

pub mod lock;
pub mod primitives;
#[cfg(feature = "ring")]
pub mod ring;
pub mod slot;
pub mod table;
pub mod wait;
