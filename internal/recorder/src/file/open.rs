//! Opens a trace file so that no two processes share one, and no other kind of file is overwritten.

use super::name::OutputSetting;
use super::run::RunId;
use crate::os::private_fds::PrivateFile;
use crate::os::{self, OpenMode};
use gpu_annotate_trace::naming::{is_stream, names_beside, with_suffix};
use std::io::{self, ErrorKind, Read, Seek};
use std::path::{Path, PathBuf};

const NO_TRACE: &str = "it exists and is not a trace";
const IN_USE: &str = "another recording is being written to it";

/// Which trace file to open.
pub enum Target {
    /// The file for the whole run, as named by `GPU_ANNOTATE_OUTPUT`.
    Run(&'static OutputSetting),
    /// A new, numbered file beside the run's file, for a capture started by a signal or a panic.
    Numbered(&'static OutputSetting),
    /// A path that the program passed to the `capture` module.
    Exactly(PathBuf),
}

/// A trace file that is open, locked and ready for its first packet.
pub struct Opened {
    pub file: PrivateFile,
    pub path: PathBuf,
    pub is_stream: bool,
    pub run: RunId,
    /// A message that explains why this is not the file that the user named.
    pub warning: Option<String>,
}

/// The outcome of trying to take over the file at a path, which is created if it does not exist.
enum Claim {
    Emptied(PrivateFile),
    NoTrace,
    InUse,
}

impl Target {
    pub fn exactly(path: &Path) -> Self {
        Self::Exactly(std::path::absolute(path).unwrap_or_else(|_| path.into()))
    }

    /// Opens the file. The error is a complete message for the user.
    pub fn open(&self) -> Result<Opened, String> {
        let run = match self {
            Self::Run(place) if place.setting.is_some() => RunId::inherited(),
            Self::Run(_) | Self::Numbered(_) | Self::Exactly(_) => RunId::unique(),
        };
        let (path, may_replace) = match self {
            Self::Exactly(path) => (path.clone(), true),
            Self::Run(place) | Self::Numbered(place) => {
                let choice = place.choose();
                if let Some(folder) = choice.folder_to_make {
                    // An error can be ignored here, since opening the file then fails and reports
                    // it.
                    let _ = std::fs::create_dir_all(folder);
                }
                (choice.path, choice.may_replace)
            }
        };
        let mut opened = |file, path: &Path, warning| Opened {
            file,
            is_stream: is_stream(path),
            path: path.into(),
            run,
            warning,
        };
        let result = self.open_at(&path, may_replace, run, &mut opened);
        result.map_err(|error| format!("cannot write the trace to {}: {error}", path.display()))
    }

    fn open_at(
        &self,
        path: &Path,
        may_replace: bool,
        run: RunId,
        opened: &mut dyn FnMut(PrivateFile, &Path, Option<String>) -> Opened,
    ) -> io::Result<Opened> {
        if is_stream(path) {
            return Ok(opened(open_stream(path)?, path, None));
        }
        let mut warning = None;
        let (file, chosen) = match self {
            Self::Exactly(_) => match claim(path, run)? {
                Claim::Emptied(file) => (file, path.into()),
                Claim::NoTrace => return Err(io::Error::other(NO_TRACE)),
                Claim::InUse => return Err(io::Error::other(IN_USE)),
            },
            Self::Numbered(_) => {
                create((1u64..).map(|number| with_suffix(path, &format!("-{number}"))))?
            }
            Self::Run(_) if !may_replace => {
                create([path.into()].into_iter().chain(names_beside(path).skip(1)))?
            }
            Self::Run(_) => match claim(path, run) {
                Ok(Claim::Emptied(file)) => (file, path.into()),
                Err(error) if !path.is_file() => return Err(error),
                refusal => {
                    if let Ok(Claim::NoTrace) = refusal {
                        warning = Some(format!(
                            "{} was not overwritten, since {NO_TRACE}",
                            path.display()
                        ));
                    }
                    create(names_beside(path))?
                }
            },
        };
        Ok(opened(file, &chosen, warning))
    }
}

fn open_stream(path: &Path) -> io::Result<PrivateFile> {
    let mut stream = PrivateFile::open(path, OpenMode::Append)?;
    if path == Path::new("/dev/null") || try_lock(&mut stream)? {
        return Ok(stream);
    }
    Err(io::Error::other("another process is recording to it"))
}

pub fn try_lock(file: &mut PrivateFile) -> io::Result<bool> {
    file.with(|file| Ok(os::try_lock(file)))
}

/// Locks and truncates the file, unless it is not a trace, is being written, or was written by
/// another process of this run.
fn claim(path: &Path, run: RunId) -> io::Result<Claim> {
    const HEADER_BYTES: u64 = 64;
    let mut file = PrivateFile::open(path, OpenMode::Update)?;
    if !try_lock(&mut file)? {
        return Ok(Claim::InUse);
    }
    let mut start = Vec::new();
    file.by_ref().take(HEADER_BYTES).read_to_end(&mut start)?;
    let written = file.with(|file| file.metadata())?.modified()?;
    match RunId::of_file(&start) {
        Some(other) if other.is_same_run(run) || run.was_alive_at(written) => {
            return Ok(Claim::InUse);
        }
        None if !start.is_empty() => return Ok(Claim::NoTrace),
        _ => {}
    }
    file.with(|mut file| file.set_len(0).and_then(|()| file.rewind()))?;
    Ok(Claim::Emptied(file))
}

/// Creates and locks a file under the first of `names` that does not exist yet.
fn create(names: impl Iterator<Item = PathBuf>) -> io::Result<(PrivateFile, PathBuf)> {
    for path in names.filter(|path| !path.exists()) {
        let mut file = match PrivateFile::open(&path, OpenMode::New) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => continue,
            opened => opened?,
        };
        if try_lock(&mut file)? {
            return Ok((file, path));
        }
    }
    Err(ErrorKind::AlreadyExists.into())
}
