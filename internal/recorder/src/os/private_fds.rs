//! Files that take none of the program's descriptors. Another of its threads might expect that
//! number, or close it and get it again.

#[cfg(not(target_os = "linux"))]
use super::not_linux::{self as system, PrivateThread};
#[cfg(not(unix))]
use super::not_unix::{file_identity, opener};
use super::open_mode::OpenMode;
#[cfg(unix)]
use super::unix::{file_identity, opener};
#[cfg(target_os = "linux")]
use super::{linux as system, private_thread::PrivateThread};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// On Linux it lives on a thread with descriptors of its own. Where there is none, the program may
/// close ours and get its number again, so each use first checks what it is.
pub struct PrivateFile {
    /// `None` once it has become the program's.
    file: Option<File>,
    /// The device and the inode.
    pub identity: Option<(u64, u64)>,
    thread: Option<PrivateThread>,
}

impl PrivateFile {
    pub fn open(path: &Path, mode: OpenMode) -> io::Result<Self> {
        Self::open_on(PrivateThread::start(), path, mode)
    }

    fn open_on(mut thread: Option<PrivateThread>, path: &Path, mode: OpenMode) -> io::Result<Self> {
        let open = opener(path, mode)?;
        let file = run(&mut thread, &mut || open())?;
        Ok(Self {
            identity: run(&mut thread, &mut || Ok(file_identity(&file)))?,
            file: Some(file),
            thread,
        })
    }

    /// `calls` must neither allocate nor free: it may run where the program's allocator cannot.
    pub fn with<R: Send>(
        &mut self,
        mut calls: impl FnMut(&File) -> io::Result<R> + Send,
    ) -> io::Result<R> {
        let file = self.file.as_ref().ok_or(io::ErrorKind::NotFound)?;
        run(&mut self.thread, &mut || calls(file))
    }

    /// Whether the descriptor is still ours. One that is not must not even be closed.
    pub fn is_own(&mut self) -> bool {
        let is_own = self.with(|file| Ok(file_identity(file))).ok() == Some(self.identity);
        std::mem::forget(self.file.take_if(|_| !is_own));
        is_own
    }
}

impl Read for PrivateFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.with(|mut file| file.read(buffer))
    }
}

impl Drop for PrivateFile {
    fn drop(&mut self) {
        if self.is_own() {
            let _ = run(&mut self.thread, &mut || {
                self.file = None;
                Ok(())
            });
        }
    }
}

fn run<R: Send>(
    thread: &mut Option<PrivateThread>,
    calls: &mut (impl FnMut() -> io::Result<R> + Send),
) -> io::Result<R> {
    let Some(thread) = thread else { return calls() };
    let mut result = Err(io::ErrorKind::Other.into());
    thread.run(&mut || result = calls());
    result
}

/// A small file of `/proc` or `/sys`.
pub fn read(path: &str) -> Option<Vec<u8>> {
    // After `pthread_exit` this may be an exit handler, and a thread's end would call `exit` again.
    let needs_thread = system::has_other_threads() && !system::main_thread_has_exited();
    let thread = needs_thread.then(PrivateThread::start).flatten();
    let mut file = PrivateFile::open_on(thread, path.as_ref(), OpenMode::Read).ok()?;
    let mut bytes = Vec::with_capacity(4096);
    file.read_to_end(&mut bytes).ok()?;
    Some(bytes)
}
