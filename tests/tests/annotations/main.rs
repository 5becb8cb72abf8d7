//! What every back end sees of a program, with stand-ins for the vendors' tools.

#![cfg(target_os = "linux")]

mod data;
mod lifetime;
mod plain;
mod polled_calls;
mod settings;
mod stress;
