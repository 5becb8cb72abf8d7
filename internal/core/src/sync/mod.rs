//! Lock-free structures and bounded waits, which keep working in a forked child.

pub mod primitives;
#[cfg(feature = "ring")]
pub mod ring;
pub mod slot;
pub mod table;
pub mod wait;
