//! The operating-system services that are the same on all Unix systems.

mod errno;
mod loader;
mod signals;
mod stderr;
mod threads;

pub use errno::ErrorSlot;
pub use loader::{file_of, provider_of};
pub use signals::{FAULTS, SignalsBlocked};
pub use stderr::{remember_stderr, write_stderr};
pub use threads::{after_fork, at_thread_exit, other_threads_are_gone};
