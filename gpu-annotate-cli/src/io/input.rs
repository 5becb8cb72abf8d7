//! Opens input files, unpacking them if they are gzip.

use crate::model::Problem;
use flate2::bufread::MultiGzDecoder;
use indicatif::ProgressBar;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

const GZIP: &[u8] = b"\x1f\x8b";
const HEAD_LENGTH: u64 = 512;

/// Only gzip is read, but a recording with any other of these endings is worth a message.
const COMPRESSED_ENDINGS: [&str; 6] = [".gz", ".zst", ".xz", ".bz2", ".lz4", ".zip"];

/// The path without its ending, if that is one of these. The ending of a compressed file may follow.
pub fn stem(path: &Path, endings: &[&str]) -> Option<String> {
    let name = path.to_string_lossy();
    let mut compressed = COMPRESSED_ENDINGS.iter();
    let plain = compressed.find_map(|ending| name.strip_suffix(ending));
    let plain = plain.unwrap_or(&name);
    let stem = endings.iter().find_map(|ending| plain.strip_suffix(ending));
    stem.map(String::from)
}

/// A path that is equal for all paths to one file.
pub fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

pub fn total_size(files: &[PathBuf]) -> u64 {
    let sizes = files.iter().filter_map(|file| file.metadata().ok());
    sizes.map(|metadata| metadata.len()).sum()
}

/// An open file, unpacked if it is gzip. It is opened only once, so it may be a pipe.
pub struct Input {
    pub path: PathBuf,
    /// The file's first bytes, for detecting its format. `content` starts with them too.
    pub head: Vec<u8>,
    pub content: Box<dyn Read + Send>,
    /// Opening `path` again gives the same bytes, so it is neither a pipe nor compressed.
    pub is_plain_file: bool,
}

impl Input {
    pub fn open(path: &Path, progress: &ProgressBar) -> Result<Self, Problem> {
        let open = || {
            let mut plain = Self::new(path, progress.wrap_read(File::open(path)?))?;
            if !plain.head.starts_with(GZIP) {
                plain.is_plain_file = path.is_file();
                return Ok(plain);
            }
            Self::new(path, MultiGzDecoder::new(BufReader::new(plain.content))).map_err(|error| {
                io::Error::other(format!("its gzip is damaged ({error}); copy it again"))
            })
        };
        open().map_err(|error| Problem::bad_input(path, error))
    }

    /// Opens a file with no progress bar, to see what it is.
    pub fn peek(path: &Path) -> Result<Self, Problem> {
        Self::open(path, &ProgressBar::hidden())
    }

    pub fn new(path: &Path, mut source: impl Read + Send + 'static) -> io::Result<Self> {
        let mut head = Vec::new();
        source.by_ref().take(HEAD_LENGTH).read_to_end(&mut head)?;
        Ok(Self {
            path: path.into(),
            head: head.clone(),
            content: Box::new(Cursor::new(head).chain(source)),
            is_plain_file: false,
        })
    }
}
