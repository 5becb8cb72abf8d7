//! Plain value types shared by the off build, the on build and the trace files of
//! [gpu-annotate](https://docs.rs/gpu-annotate). Depend on that crate instead.
//!
//! `gpu-annotate` re-exports some of these types with all their methods and fields. Operations
//! meant only for our own crates are therefore hidden free functions, outside the public API.

#![no_std]
#![forbid(unsafe_code)]

#[cfg(feature = "alloc")]
extern crate alloc;

pub mod allocation;
#[allow(missing_docs, reason = "it is private to one release")]
pub mod argument;
pub mod capture;
pub mod color;
pub mod device;
#[allow(missing_docs, reason = "it is private to one release")]
pub mod foreign;
pub mod level;
#[allow(missing_docs, reason = "it is private to one release")]
pub mod meta;
mod owned;
#[cfg(feature = "alloc")]
#[allow(missing_docs, reason = "it is private to one release")]
pub mod pattern;
#[allow(missing_docs, reason = "it is private to one release")]
pub mod readable;
pub mod resource;
#[cfg(feature = "sink")]
pub mod sink;
pub mod stream;
pub mod summary;
pub mod tensor;
pub mod value;
pub mod vendor_error;
