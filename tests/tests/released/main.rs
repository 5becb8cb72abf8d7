//! Checks the compatibility promise: the released API still compiles, and the traces and reports
//! that each release saved still open with the same figures.

#![cfg(target_os = "linux")]

mod api;
mod files;
