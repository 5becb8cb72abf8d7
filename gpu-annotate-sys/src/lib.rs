//! The vendors' binary interfaces behind `gpu-annotate`, and the few calls of the operating system
//! that it needs. Everything is found at run time, and no library is ever unloaded.
//!
//! This crate is an implementation detail with no stable interface. Depend on `gpu-annotate`.

#[cfg(any(feature = "nvtx", feature = "cupti"))]
mod constants;
pub mod cuda;
#[cfg(feature = "cupti")]
pub mod cupti;
pub mod hip;
#[cfg_attr(not(any(unix, windows)), path = "no_library.rs")]
mod library;
#[cfg(feature = "nvtx")]
pub mod nvtx;
pub mod os;
#[cfg(feature = "roctx")]
pub mod roctx;

pub use library::Library;

/// A vendor's call that returned an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The function's name.
    pub call: &'static str,
    /// What it returned.
    pub code: i32,
}

fn check(call: &'static str, code: i32) -> Result<(), Failure> {
    if code == 0 {
        Ok(())
    } else {
        Err(Failure { call, code })
    }
}
