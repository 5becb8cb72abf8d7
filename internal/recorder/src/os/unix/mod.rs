//! The recorder's system calls that are the same on all Unix systems.

mod files;
mod loader;
mod own_thread;
mod signals;

pub use files::{file_identity, host_name, is_deleted, opener, try_lock};
pub use loader::stay_loaded;
pub use own_thread::OwnThread;
pub use signals::{on_signal, pass_signal_on, unblock_signals};
