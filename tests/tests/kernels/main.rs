//! The feature `cupti`: on logs of an H100, on a simulated GPU, and against NVIDIA's own files.

#![cfg(target_os = "linux")]

mod failures;
#[cfg(feature = "vendor")]
mod finding;
#[cfg(feature = "vendor")]
mod gpu_check;
#[cfg(feature = "vendor")]
mod headers;
mod records;
#[cfg(feature = "vendor")]
mod release;
mod replay;
mod support;
mod traps;
