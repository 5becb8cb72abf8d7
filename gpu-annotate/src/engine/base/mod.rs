//! Thread state, fork-safe locks, text and messages.

pub mod attention;
pub mod cleanup;
pub mod fork;
pub mod hint;
pub mod hooks;
pub mod id;
pub mod local;
pub mod lock;
pub mod map;
pub mod message;
#[cfg(feature = "trace")]
pub mod ring;
pub mod slot;
pub mod sync;
pub mod table;
pub mod text;
pub mod thread;
pub mod unwind;
pub mod wait;
