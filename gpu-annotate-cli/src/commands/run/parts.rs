//! The folder in which each process of the command has its file. Only a file that is in the result
//! is ever deleted from it.

use super::system;
use gpu_annotate_trace::naming::COLLECTING;
use memchr::memmem;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// How long processes that outlive the command have to end, as ranks do after their launcher.
const PATIENCE: Duration = Duration::from_secs(5);
pub const VARIABLE: &str = "GPU_ANNOTATE_OUTPUT";

pub struct Parts {
    pub folder: PathBuf,
}

impl Parts {
    pub fn create(parent: &Path) -> io::Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix("parts-")
            .suffix(".gpu-annotate-run")
            .tempdir_in(parent)?;
        File::create(folder.path().join(COLLECTING))?;
        Ok(Self {
            folder: folder.keep(),
        })
    }

    /// The recorder and nsys fill in `%p` and its kin, in paths that are UTF-8.
    pub fn setting(&self) -> OsString {
        let mut setting: OsString = match self.folder.to_str() {
            Some(text) => text.replace('%', "%%").into(),
            None => self.folder.clone().into(),
        };
        setting.push(std::path::MAIN_SEPARATOR_STR);
        setting
    }

    /// Whether something has deleted the folder or its files, though a recorder may have made it again.
    pub fn was_emptied(&self) -> bool {
        !self.folder.join(COLLECTING).exists()
    }

    pub fn files(&self) -> Vec<PathBuf> {
        crate::formats::find(std::slice::from_ref(&self.folder), &mut Vec::new())
    }

    /// Waits for the processes that record here or may yet do so.
    pub fn wait(&self) {
        let deadline = Instant::now() + PATIENCE;
        // One look can miss a process that is in the middle of `exec`.
        let mut quiet_looks = 0;
        while quiet_looks < 2 && Instant::now() < deadline {
            let is_busy = self.count_heirs() > 0 || count_writers(&self.files()) > 0;
            quiet_looks = if is_busy { 0 } else { quiet_looks + 1 };
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    /// The processes that have inherited the setting. Only Linux tells.
    pub fn count_heirs(&self) -> usize {
        let setting = [VARIABLE.as_bytes(), b"=", self.setting().as_encoded_bytes()].concat();
        let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
        let environments =
            processes.filter_map(|entry| fs::read(entry.path().join("environ")).ok());
        environments
            .filter(|environment| memmem::find(environment, &setting).is_some())
            .count()
    }
}

impl Drop for Parts {
    fn drop(&mut self) {
        let _ = fs::remove_file(self.folder.join(COLLECTING));
        let _ = fs::remove_dir(&self.folder);
    }
}

pub fn count_writers(files: &[PathBuf]) -> usize {
    let opened = files
        .iter()
        .filter_map(|file| File::options().append(true).open(file).ok());
    opened.filter(|file| !system::try_lock(file)).count()
}
