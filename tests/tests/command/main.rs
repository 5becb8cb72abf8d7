//! The `gpu-annotate` command, run as its users run it.

mod bad_input;
mod cuda_traces;
mod device;
mod diff;
#[cfg(feature = "vendor")]
mod installing;
mod late_fields;
mod merge;
mod nsys;
#[cfg(feature = "vendor")]
mod perfetto;
mod questions;
mod report;
mod run;
mod run_files;
#[cfg(feature = "vendor")]
mod run_nsys;
mod support;
