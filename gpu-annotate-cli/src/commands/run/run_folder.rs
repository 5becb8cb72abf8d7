//! The temporary folder into which the command's processes record, each into a file of its own.
//!
//! A file is deleted from it only once its content is in the result.

use super::system;
use gpu_annotate_trace::naming::COLLECTING;
use memchr::memmem;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// How long to wait for processes that outlive the command, as ranks may outlive their launcher.
const GRACE_PERIOD: Duration = Duration::from_secs(5);
pub const VARIABLE: &str = "GPU_ANNOTATE_OUTPUT";

pub struct RunFolder {
    pub path: PathBuf,
}

impl RunFolder {
    pub fn create(parent: &Path) -> io::Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix("parts-")
            .suffix(".gpu-annotate-run")
            .tempdir_in(parent)?;
        File::create(folder.path().join(COLLECTING))?;
        Ok(Self {
            path: folder.keep(),
        })
    }

    /// The folder as an output setting. Each `%` is doubled, since the recorder and nsys expand
    /// placeholders such as `%p` in paths that are UTF-8.
    pub fn setting(&self) -> OsString {
        let mut setting: OsString = match self.path.to_str() {
            Some(text) => text.replace('%', "%%").into(),
            None => self.path.clone().into(),
        };
        setting.push(std::path::MAIN_SEPARATOR_STR);
        setting
    }

    /// Whether something deleted the folder or its files during the run. A recorder may have created
    /// the folder again since.
    pub fn was_emptied(&self) -> bool {
        !self.path.join(COLLECTING).exists()
    }

    pub fn files(&self) -> Vec<PathBuf> {
        crate::formats::find(std::slice::from_ref(&self.path), &mut Vec::new())
    }

    /// Waits for the processes that are recording into the folder, or may still begin to.
    pub fn wait(&self) {
        let deadline = Instant::now() + GRACE_PERIOD;
        // A single check can miss a process that is in the middle of `exec`.
        let mut quiet_checks = 0;
        while quiet_checks < 2 && Instant::now() < deadline {
            let is_busy = self.count_descendants() > 0 || count_writers(&self.files()) > 0;
            quiet_checks = if is_busy { 0 } else { quiet_checks + 1 };
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    /// Counts the living processes that have inherited the output setting. It is 0 outside Linux.
    pub fn count_descendants(&self) -> usize {
        let setting = [VARIABLE.as_bytes(), b"=", self.setting().as_encoded_bytes()].concat();
        let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
        let environments =
            processes.filter_map(|entry| fs::read(entry.path().join("environ")).ok());
        environments
            .filter(|environment| memmem::find(environment, &setting).is_some())
            .count()
    }
}

impl Drop for RunFolder {
    fn drop(&mut self) {
        let _ = fs::remove_file(self.path.join(COLLECTING));
        let _ = fs::remove_dir(&self.path);
    }
}

/// Counts the files that a recorder is still writing.
pub fn count_writers(files: &[PathBuf]) -> usize {
    let opened = files
        .iter()
        .filter_map(|file| File::options().append(true).open(file).ok());
    opened.filter(|file| !system::try_lock(file)).count()
}
