//! A stand-in for CUPTI and the CUDA driver, for machines with no GPU.
//!
//! `cupti` is strict about what a client may hear and when, and it aborts on misuse. Two sources
//! feed it: `replay` plays a log of a real run, and `driver` simulates a GPU for programs that call
//! CUDA themselves. `settings` lists the faults that tests can plant.
//!
//! Pointer arguments of the exported functions are declared as references, since NVIDIA's headers
//! require them to be valid.

#![cfg(target_os = "linux")]
#![allow(non_snake_case, reason = "the exported names are NVIDIA's")]

mod clock;
mod cupti;
mod driver;
mod handles;
mod record;
mod replay;
mod settings;
mod text;
