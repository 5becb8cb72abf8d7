//! The plain values that off builds, on builds and trace files of
//! [gpu-annotate](https://docs.rs/gpu-annotate) share. Depend on that crate instead.
//!
//! It re-exports some of these types, with all their methods and fields. What only our own crates
//! may do with one of those is a hidden function here, and so stays out of the public API.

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
