//! Operating-system services that the standard library lacks, or cannot provide inside an
//! allocator, an exit handler or a forked child.

#[cfg(not(any(unix, windows)))]
mod bare;
mod exit;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(unix))]
mod not_unix;
#[cfg(not(target_os = "linux"))]
mod portable;
mod rust_thread;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(not(any(unix, windows)))]
pub use bare::*;
pub use exit::{IS_SUPPORTED, at_exit};
#[cfg(target_os = "linux")]
pub use linux::*;
#[cfg(not(unix))]
pub use not_unix::*;
#[cfg(not(target_os = "linux"))]
pub use portable::*;
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;
