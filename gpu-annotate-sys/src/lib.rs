//! Bindings to the GPU vendors' binary interfaces and to the few system calls that `gpu-annotate`
//! needs. Vendors' libraries are found at run time, and are never unloaded.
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

/// An error code that a function of a vendor's library returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The name of the function that failed.
    pub call: &'static str,
    /// The error code that the function returned.
    pub code: i32,
}

fn check(call: &'static str, code: i32) -> Result<(), Failure> {
    if code == 0 {
        Ok(())
    } else {
        Err(Failure { call, code })
    }
}
