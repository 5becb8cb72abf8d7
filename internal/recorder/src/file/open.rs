//! Opening a trace file, such that no two processes share one and no other file is harmed.

use super::name::{Place, is_stream, with_suffix};
use super::run::RunId;
use crate::os;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek};
use std::path::{Path, PathBuf};

const NO_TRACE: &str = "it holds something that is no trace";
const IN_USE: &str = "another recording is being written to it";

pub enum Target {
    /// The file of the whole run.
    Run(&'static Place),
    /// A new file beside that, for the signal and for a panic.
    Numbered(&'static Place),
    /// A path that the program gave.
    Exactly(PathBuf),
}

pub struct Opened {
    pub file: File,
    pub path: PathBuf,
    pub is_stream: bool,
    pub run: RunId,
    /// Why it is not the file that was named.
    pub remark: Option<String>,
}

/// What became of a file that was there, or was just made.
enum Claim {
    Emptied(File),
    NoTrace,
    InUse,
}

impl Target {
    pub fn exactly(path: &Path) -> Self {
        Self::Exactly(std::path::absolute(path).unwrap_or_else(|_| path.into()))
    }

    /// The error is a whole message.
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
                    // If this fails, so does opening the file.
                    let _ = std::fs::create_dir_all(folder);
                }
                (choice.path, choice.may_replace)
            }
        };
        let mut opened = |file, path: &Path, remark| Opened {
            file,
            is_stream: is_stream(path),
            path: path.into(),
            run,
            remark,
        };
        let result = self.open_at(&path, may_replace, run, &mut opened);
        result.map_err(|error| format!("cannot write the trace to {}: {error}", path.display()))
    }

    fn open_at(
        &self,
        path: &Path,
        may_replace: bool,
        run: RunId,
        opened: &mut dyn FnMut(File, &Path, Option<String>) -> Opened,
    ) -> io::Result<Opened> {
        if is_stream(path) {
            return Ok(opened(open_stream(path)?, path, None));
        }
        let pid = std::process::id();
        let mut remark = None;
        let (file, chosen) = match self {
            Self::Exactly(_) => match claim(path, run)? {
                Claim::Emptied(file) => (file, path.into()),
                Claim::NoTrace => return Err(io::Error::other(NO_TRACE)),
                Claim::InUse => return Err(io::Error::other(IN_USE)),
            },
            Self::Numbered(_) => create(|number| with_suffix(path, &format!("-{}", number + 1)))?,
            Self::Run(_) if !may_replace => create(|number| match number {
                0 => path.into(),
                _ => with_suffix(path, &format!("-{pid}-{number}")),
            })?,
            Self::Run(_) => match claim(path, run) {
                Ok(Claim::Emptied(file)) => (file, path.into()),
                Err(error) if !path.is_file() => return Err(error),
                refusal => {
                    if let Ok(Claim::NoTrace) = refusal {
                        remark = Some(format!(
                            "{} is left as it is, since {NO_TRACE}",
                            path.display()
                        ));
                    }
                    create(|number| match number {
                        0 => with_suffix(path, &format!("-{pid}")),
                        _ => with_suffix(path, &format!("-{pid}-{number}")),
                    })?
                }
            },
        };
        Ok(opened(file, &chosen, remark))
    }
}

fn open_stream(path: &Path) -> io::Result<File> {
    let stream = os::open_stream(path)?;
    if path == Path::new("/dev/null") || os::try_lock(&stream) {
        return Ok(stream);
    }
    Err(io::Error::other("another process is recording to it"))
}

/// Empties the file, unless it is no trace, is being written, or belongs to another process of this run.
fn claim(path: &Path, run: RunId) -> io::Result<Claim> {
    const ENOUGH: u64 = 64;
    let mut options = File::options();
    let mut file = options
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)?;
    if !os::try_lock(&file) {
        return Ok(Claim::InUse);
    }
    let mut start = Vec::new();
    Read::by_ref(&mut file)
        .take(ENOUGH)
        .read_to_end(&mut start)?;
    match RunId::of_file(&start) {
        Some(other) if other.is_same_run(run) => return Ok(Claim::InUse),
        None if !start.is_empty() => return Ok(Claim::NoTrace),
        _ => {}
    }
    file.set_len(0)?;
    file.rewind()?;
    Ok(Claim::Emptied(file))
}

/// Makes a file under the first of the names that is free.
fn create(name: impl Fn(u64) -> PathBuf) -> io::Result<(File, PathBuf)> {
    let mut number = 0;
    loop {
        let path = name(number);
        match File::create_new(&path) {
            Ok(file) if os::try_lock(&file) => return Ok((file, path)),
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
            _ => number += 1,
        }
    }
}
