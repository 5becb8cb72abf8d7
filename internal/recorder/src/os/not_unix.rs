//! For systems without signals and forks, what `unix/` does there.

use super::open_mode::OpenMode;
use std::ffi::c_int;
use std::fs::File;
use std::io;
use std::path::Path;
use std::thread::JoinHandle;

/// A thread of the library's. Dropping this lets it run on.
pub struct OwnThread(JoinHandle<()>);

impl OwnThread {
    /// Starts one.
    pub fn spawn(work: impl FnOnce() + Send + 'static) -> io::Result<Self> {
        let builder = std::thread::Builder::new().name("gpu-annotate".into());
        builder.spawn(work).map(Self)
    }

    /// Lets the thread end alone: its last steps need the loader's lock, which the caller may hold.
    pub fn join(self) {
        drop(self.0);
    }
}

/// There are no signals to unblock.
pub fn unblock_signals() {}

/// Says why not.
pub fn on_signal(_name: &str, _handler: extern "C" fn(c_int)) -> Result<(), &'static str> {
    Err("this system has no signals; use the module `capture`")
}

/// There is none to pass on.
pub fn pass_signal_on(_signal: c_int) {}

/// A function that opens the file.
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

/// An open file does not say.
pub fn is_deleted(_file: &File) -> bool {
    false
}

/// The same for all open files, since programs here do not close handles that are not theirs.
pub fn file_identity(_file: &File) -> Option<(u64, u64)> {
    Some((0, 0))
}

/// This machine's name.
pub fn host_name() -> String {
    std::env::var("COMPUTERNAME").unwrap_or_default()
}

/// There is nobody to share a file with.
#[cfg(not(windows))]
pub fn try_lock(_file: &File) -> bool {
    true
}

/// Nothing is ever unloaded.
#[cfg(not(windows))]
pub fn stay_loaded() {}
