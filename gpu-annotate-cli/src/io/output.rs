//! A trace that is being written. It replaces an older file only once it is complete.

use super::cleanup::RemovedOnSignal;
use super::input::{self, Input};
use anyhow::{Context, Result, ensure};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

pub enum Output {
    /// A pipe or a device.
    Stream(File),
    File {
        draft: NamedTempFile,
        path: PathBuf,
        _guard: RemovedOnSignal,
    },
}

impl Output {
    /// Refuses to replace a file that has content, unless `is_trace` accepts it.
    pub fn create(path: &Path, is_trace: fn(&Input) -> bool) -> Result<Self> {
        Self::try_create(path, is_trace).with_context(|| format!("cannot write {}", path.display()))
    }

    fn try_create(path: &Path, is_trace: fn(&Input) -> bool) -> Result<Self> {
        ensure!(!path.is_dir(), "it is a folder");
        let is_stream = path.starts_with("/dev/fd") || path == Path::new("/dev/stdout");
        if is_stream || path.exists() && !path.is_file() {
            return Ok(Self::Stream(File::options().append(true).open(path)?));
        }
        let is_replaceable = |old: Input| old.head.is_empty() || is_trace(&old);
        ensure!(
            !path.exists() || Input::peek(path).is_ok_and(is_replaceable),
            "it exists and is no trace; remove it or choose another name"
        );
        let path = std::path::absolute(input::identity(path))?;
        let folder = path.parent().unwrap_or(&path);
        // `tempfile` would make the file private, while this gives it the usual permissions.
        let (draft, _guard) = RemovedOnSignal::create(|| {
            tempfile::Builder::new()
                .prefix(".gpu-annotate-")
                .make_in(folder, |draft| File::create_new(draft))
        })?;
        Ok(Self::File {
            draft,
            path,
            _guard,
        })
    }

    pub fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::Stream(stream) => stream.write_all(bytes),
            Self::File { draft, .. } => draft.as_file_mut().write_all(bytes),
        }
    }

    pub fn finish(self) -> io::Result<()> {
        if let Self::File { draft, path, .. } = self {
            draft.persist(path)?;
        }
        Ok(())
    }
}
