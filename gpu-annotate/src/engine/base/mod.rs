//! Thread state, fork-safe locks, text and messages.

pub mod cleanup;
pub mod fork;
pub mod hint;
pub mod id;
pub mod local;
pub mod lock;
pub mod map;
pub mod message;
pub mod pause;
#[cfg(feature = "trace")]
pub mod ring;
pub mod slot;
pub mod sync;
pub mod table;
pub mod text;
pub mod thread;
pub mod unwind;
pub mod wait;
