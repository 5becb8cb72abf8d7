//! The system calls that only the recorder needs, together with those of `gpu-annotate-sys`.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod not_linux;
#[cfg(not(unix))]
mod not_unix;
mod open_mode;
pub mod private_fds;
#[cfg(target_os = "linux")]
mod private_thread;
pub mod procfs;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub use gpu_annotate_sys::os::*;
#[cfg(target_os = "linux")]
pub use linux::*;
#[cfg(not(target_os = "linux"))]
pub use not_linux::*;
#[cfg(not(unix))]
pub use not_unix::*;
pub use open_mode::OpenMode;
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// Reads the processor's cycle counter on x86-64, and [`monotonic_ns`] on other architectures.
#[inline(always)]
pub fn cycles() -> u64 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it touches no memory.
    return unsafe { std::arch::x86_64::_rdtsc() };
    #[cfg(not(target_arch = "x86_64"))]
    monotonic_ns()
}
