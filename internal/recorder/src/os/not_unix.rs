//! Stand-ins for the items of `unix/`, on systems without signals and `fork`.

use super::open_mode::OpenMode;
use std::ffi::c_int;
use std::fs::File;
use std::io;
use std::path::Path;
use std::thread::JoinHandle;

/// A thread that belongs to the library. Dropping the handle detaches the thread.
pub struct OwnThread(JoinHandle<()>);

impl OwnThread {
    /// Starts a thread named `gpu-annotate` that runs `work`.
    pub fn spawn(work: impl FnOnce() + Send + 'static) -> io::Result<Self> {
        let builder = std::thread::Builder::new().name("gpu-annotate".into());
        builder.spawn(work).map(Self)
    }

    /// Detaches instead of joining: a thread needs the loader's lock to end, and the caller may
    /// hold it.
    pub fn join(self) {
        drop(self.0);
    }
}

/// Does nothing, since this system has no signals.
pub fn unblock_signals() {}

/// Always fails, with a message that this system has no signals.
pub fn on_signal(_name: &str, _handler: extern "C" fn(c_int)) -> Result<(), &'static str> {
    Err("this system has no signals; use the module `capture`")
}

/// Does nothing, since this system has no signals.
pub fn pass_signal_on(_signal: c_int) {}

/// Returns a closure that opens the file in this mode.
pub fn opener(path: &Path, mode: OpenMode) -> io::Result<impl Fn() -> io::Result<File> + Sync> {
    let mut options = File::options();
    match mode {
        OpenMode::Read => options.read(true),
        OpenMode::Update => options.read(true).write(true).create(true),
        OpenMode::Write => options.write(true),
        OpenMode::New => options.write(true).create_new(true),
        OpenMode::Append => options.append(true),
    };
    Ok(move || options.open(path))
}

/// Returns `false`, since an open file's deletion cannot be detected on this system.
pub fn is_deleted(_file: &File) -> bool {
    false
}

/// Returns one identity for all files, since programs here do not close other code's handles.
pub fn file_identity(_file: &File) -> Option<(u64, u64)> {
    Some((0, 0))
}

/// Returns this machine's host name.
pub fn host_name() -> String {
    std::env::var("COMPUTERNAME").unwrap_or_default()
}

/// Always succeeds, since this target has no other processes to share a file with.
#[cfg(not(windows))]
pub fn try_lock(_file: &File) -> bool {
    true
}

/// Does nothing, since this target never unloads code.
#[cfg(not(windows))]
pub fn stay_loaded() {}
