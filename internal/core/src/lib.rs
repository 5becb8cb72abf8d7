//! Infrastructure shared by the back ends of [gpu-annotate](https://docs.rs/gpu-annotate). Depend
//! on that crate instead: this one changes with every release.

#![allow(
    missing_docs,
    reason = "it is private to one release, and documents only what a name does not say"
)]

pub mod allocations;
pub mod backends;
pub mod events;
pub mod fork;
pub mod hint;
pub mod id;
pub mod labels;
pub mod lock;
pub mod map;
pub mod message;
pub mod pause;
pub mod settings;
pub mod sync;
pub mod text;
pub mod thread;
pub mod unwind;
