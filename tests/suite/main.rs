//! What a user sees, with stand-ins for the vendors' tools. It needs Linux and nothing but Rust.

#![cfg(target_os = "linux")]

mod compile;
mod data;
mod device;
mod examples;
mod free;
mod lifetime;
mod macros;
mod nvtx;
mod plain;
mod recorder;
mod roctx;
mod settings;
mod stress;
