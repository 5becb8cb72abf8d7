//! A temporary folder for copies of the user's data.

use super::cleanup::RemovedOnSignal;
use super::stored::no_room;
use std::io;
use std::path::Path;
use tempfile::TempDir;

/// A folder that only this user can enter. It is removed when it is dropped, and when a signal ends
/// the command.
pub struct PrivateFolder {
    folder: TempDir,
    _guard: RemovedOnSignal,
}

impl PrivateFolder {
    pub fn new() -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder.prefix("gpu-annotate-");
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let (folder, _guard) = RemovedOnSignal::create(|| builder.tempdir()).map_err(no_room)?;
        Ok(Self { folder, _guard })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Creates a file in the folder that only this user can read.
    pub fn create_file(&self, name: &str) -> io::Result<std::fs::File> {
        let mut options = std::fs::File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.write(true).create_new(true);
        file.open(self.path().join(name)).map_err(no_room)
    }
}
