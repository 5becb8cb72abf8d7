//! Keeps an input's bytes such that they can be read repeatedly, and from any offset.

use super::input::Input;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Mutex;

pub struct Stored {
    storage: Storage,
    /// The error that ended the input early, as in a truncated gzip file.
    pub error: Option<io::Error>,
}

enum Storage {
    /// The user's own file. It is open only while it is read, since there may be thousands.
    Original(PathBuf),
    /// A copy of a pipe's or a gzip file's content. It has no name, so it never stays behind.
    Copy(Mutex<File>),
}

impl Stored {
    pub fn new(mut input: Input) -> io::Result<Self> {
        if input.is_plain_file {
            let storage = Storage::Original(input.path);
            return Ok(Self {
                storage,
                error: None,
            });
        }
        allow_many_files();
        let mut copy = tempfile::tempfile().map_err(no_room)?;
        let error = unpack(&mut input.content, &mut copy)?;
        let storage = Storage::Copy(Mutex::new(copy));
        Ok(Self { storage, error })
    }

    pub fn whole(&self) -> impl Read {
        self.part(0..u64::MAX)
    }

    pub fn part(&self, bytes: Range<u64>) -> impl Read {
        let reader = Reader {
            storage: &self.storage,
            original: None,
            position: bytes.start,
        };
        reader.take(bytes.end - bytes.start)
    }
}

/// Copies as much as can be read to a temporary file, and returns the read error if there was one.
pub fn unpack(content: &mut impl Read, copy: &mut File) -> io::Result<Option<io::Error>> {
    let mut piece = Vec::new();
    loop {
        piece.clear();
        let read = content.take(256 << 10).read_to_end(&mut piece);
        copy.write_all(&piece).map_err(no_room)?;
        if !matches!(read, Ok(1..)) {
            return Ok(read.err());
        }
    }
}

/// Explains an error in writing to the temporary folder, with the fix.
pub fn no_room(error: io::Error) -> io::Error {
    let folder = std::env::temp_dir();
    io::Error::other(format!(
        "it needs a temporary copy, and {} takes none ({error}); set TMPDIR to another folder",
        folder.display()
    ))
}

/// Raises the limit on open files. Each copy stays open, and a thousand ranks would exceed it.
fn allow_many_files() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, getrlimit, setrlimit};
        let mut limit = getrlimit(Resource::Nofile);
        limit.current = limit.maximum;
        let _ = setrlimit(Resource::Nofile, limit);
    }
}

struct Reader<'a> {
    storage: &'a Storage,
    original: Option<File>,
    position: u64,
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut read_from = |file: &mut File| {
            file.seek(SeekFrom::Start(self.position))?;
            file.read(buffer)
        };
        let count = match (self.storage, &mut self.original) {
            (Storage::Copy(copy), _) => read_from(&mut copy.lock().expect("no reader panics")),
            (Storage::Original(_), Some(file)) => read_from(file),
            (Storage::Original(path), unopened) => read_from(unopened.insert(File::open(path)?)),
        }?;
        self.position += count as u64;
        Ok(count)
    }
}
