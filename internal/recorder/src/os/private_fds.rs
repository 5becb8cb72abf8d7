//! Files that stay out of the program's descriptor table. Otherwise another of its threads might
//! expect to get our descriptor's number, or close that descriptor and reuse the number.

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

/// A file that the program cannot interfere with. On Linux it is opened on a thread with its own
/// descriptor table. Elsewhere the program may close and reuse the descriptor, so callers check
/// [`Self::is_own`] before they use it.
pub struct PrivateFile {
    /// The open file, or `None` once the program has closed or reused its descriptor.
    file: Option<File>,
    /// The file's device and inode numbers.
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

    /// Runs `calls` on the thread that has the descriptor. `calls` must not allocate or free, since
    /// the program's allocator must not run on that thread.
    pub fn with<R: Send>(
        &mut self,
        mut calls: impl FnMut(&File) -> io::Result<R> + Send,
    ) -> io::Result<R> {
        let file = self.file.as_ref().ok_or(io::ErrorKind::NotFound)?;
        run(&mut self.thread, &mut || calls(file))
    }

    /// Returns whether the descriptor still refers to our file. If not, it is forgotten, not
    /// closed.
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

/// Reads a small file of `/proc` or `/sys` without disturbing the program's descriptors.
pub fn read(path: &str) -> Option<Vec<u8>> {
    // After the main thread's `pthread_exit` this may run in an exit handler, where the end of a
    // new thread would call `exit` again.
    let needs_thread = system::has_other_threads() && !system::main_thread_has_exited();
    let thread = needs_thread.then(PrivateThread::start).flatten();
    let mut file = PrivateFile::open_on(thread, path.as_ref(), OpenMode::Read).ok()?;
    let mut bytes = Vec::with_capacity(4096);
    file.read_to_end(&mut bytes).ok()?;
    Some(bytes)
}
