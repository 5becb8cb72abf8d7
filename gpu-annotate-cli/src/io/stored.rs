//! A file's bytes, where they can be read again and from any place.

use super::input::Input;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Mutex;

pub struct Stored {
    place: Place,
    /// Why the bytes end early, as those of a cut gzip file do.
    pub error: Option<io::Error>,
}

enum Place {
    /// It is open only while it is read, since there may be thousands.
    Original(PathBuf),
    /// What a pipe gave or gzip held. It has no name, so nothing stays behind.
    Copy(Mutex<File>),
}

impl Stored {
    pub fn new(mut input: Input) -> io::Result<Self> {
        if input.is_plain_file {
            let place = Place::Original(input.path);
            return Ok(Self { place, error: None });
        }
        allow_many_files();
        let mut copy = tempfile::tempfile().map_err(no_room)?;
        let error = unpack(&mut input.content, &mut copy)?;
        let place = Place::Copy(Mutex::new(copy));
        Ok(Self { place, error })
    }

    pub fn whole(&self) -> impl Read {
        self.part(0..u64::MAX)
    }

    pub fn part(&self, bytes: Range<u64>) -> impl Read {
        let reader = Reader {
            place: &self.place,
            original: None,
            position: bytes.start,
        };
        reader.take(bytes.end - bytes.start)
    }
}

/// Copies to a temporary file as much as can be read, and gives the error that ended that.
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

pub fn no_room(error: io::Error) -> io::Error {
    let folder = std::env::temp_dir();
    io::Error::other(format!(
        "it needs a temporary copy, and {} takes none ({error}); set TMPDIR to another folder",
        folder.display()
    ))
}

/// Each copy stays open, and a thousand ranks' would be over the usual limit.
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
    place: &'a Place,
    original: Option<File>,
    position: u64,
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut read_from = |file: &mut File| {
            file.seek(SeekFrom::Start(self.position))?;
            file.read(buffer)
        };
        let count = match (self.place, &mut self.original) {
            (Place::Copy(copy), _) => read_from(&mut copy.lock().expect("no reader panics")),
            (Place::Original(_), Some(file)) => read_from(file),
            (Place::Original(path), unopened) => read_from(unopened.insert(File::open(path)?)),
        }?;
        self.position += count as u64;
        Ok(count)
    }
}
