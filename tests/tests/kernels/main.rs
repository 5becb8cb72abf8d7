//! The feature `cupti`: on logs of an H100, on a simulated GPU, and against NVIDIA's own files.

#![cfg(target_os = "linux")]

mod earlier;
mod failures;
#[cfg(feature = "vendor")]
mod finding;
#[cfg(feature = "vendor")]
mod gpu_check;
mod h100;
mod h100_graphs;
#[cfg(feature = "vendor")]
mod headers;
mod recording;
mod records;
#[cfg(feature = "vendor")]
mod release;
mod replay;
mod support;
mod traps;
