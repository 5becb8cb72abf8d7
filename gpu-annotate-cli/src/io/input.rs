//! Finding the files that were asked for, and opening them.

use crate::formats::perfetto::packet::Packet;
use crate::formats::perfetto::stream::PACKET_TAG;
use crate::model::Problem;
use flate2::bufread::MultiGzDecoder;
use gpu_annotate_trace::wire::take_varint;
use indicatif::ProgressBar;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

const GZIP: &[u8] = b"\x1f\x8b";
const HEAD_LENGTH: u64 = 512;

/// The first bytes of files that are mistaken for traces, and what to say of them.
const OTHER_KINDS: [(&[u8], &str); 6] = [
    (b"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first"),
    (b"\xfd7zXZ", "compressed with xz; unpack it first"),
    (b"BZh", "compressed with bzip2; unpack it first"),
    (b"\x04\x22\x4d\x18", "compressed with lz4; unpack it first"),
    (b"PK\x03\x04", "a zip archive; unpack it first"),
    (b"version https://git-lfs", "a Git LFS pointer, not a trace"),
];

/// The same for all paths to one file.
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
    /// Its first bytes, which `content` gives too.
    pub head: Vec<u8>,
    pub content: Box<dyn Read + Send>,
    /// `path` can be opened again, and gives the same bytes.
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

    /// To see what a file is, with no progress bar.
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

    /// Whether it begins with a run marker, or ends inside one.
    pub fn is_ours(&self) -> bool {
        let begins_like_a_marker = matches!(self.head[..], [0x0a, ..0x20] | [0x0a, _, 0xca, ..]);
        let is_stump = begins_like_a_marker && self.head.len() < 32;
        is_stump || gpu_annotate_trace::run_of(&self.head).is_some()
    }

    /// Whether it begins with a packet of any tool's.
    pub fn is_perfetto(&self) -> bool {
        let is_text = |byte: &u8| *byte >= b' ' || byte.is_ascii_whitespace();
        let Some((&PACKET_TAG, mut rest)) = self.head.split_first() else {
            return false;
        };
        let Ok(length) = take_varint(&mut rest) else {
            return false;
        };
        let first_packet = rest.get(..length as usize);
        first_packet.is_none_or(|bytes| Packet::parse(bytes).is_ok())
            && !self.head.iter().all(is_text)
    }

    /// Ours or another tool's.
    pub fn is_trace(&self) -> bool {
        self.is_ours() || self.is_perfetto()
    }

    /// Whether it is for the reader of Nsight Systems' profiles: a report, or any database.
    pub fn is_profile(&self) -> bool {
        self.is_sqlite() || self.head.starts_with(b"NVIDIA Tegra Profiler Report")
    }

    pub fn is_sqlite(&self) -> bool {
        self.head.starts_with(b"SQLite format 3")
    }

    pub fn is_json(&self) -> bool {
        let (text, ..) = encoding_rs::UTF_8.decode(&self.head);
        let opens_like_json = text.trim_start().starts_with(['{', '[']);
        opens_like_json && !text.contains(|c: char| c.is_control() && !c.is_whitespace())
    }

    /// Whether it begins as the JSON of `report` does.
    fn is_saved_report(&self) -> bool {
        let (text, ..) = encoding_rs::UTF_8.decode(&self.head);
        text.split_whitespace()
            .collect::<String>()
            .starts_with("{\"version\":")
    }

    /// What the first bytes show to be wrong with it as a trace.
    pub fn evident_problem(&self) -> Option<Problem> {
        let bad_input = |cause| Some(Problem::bad_input(&self.path, cause));
        let other_kind = OTHER_KINDS
            .iter()
            .find(|(magic, _)| self.head.starts_with(magic));
        if let Some((_, cause)) = other_kind {
            bad_input(*cause)
        } else if self.head.is_empty() {
            Some(Problem::note(&self.path, "the file is empty"))
        } else if self.head.get(257..262) == Some(b"ustar") {
            bad_input("a tar archive; unpack it first")
        } else if self.is_saved_report() {
            bad_input("a saved report in JSON, not a trace; only `diff` reads those")
        } else if self.is_json() {
            bad_input(
                "another tool's JSON, such as a trace of PyTorch or Chrome, which is not read; \
                 record with `gpu-annotate run` or with nsys",
            )
        } else {
            None
        }
    }
}
