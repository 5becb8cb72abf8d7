//! Appends packets to a trace file, checking each time that the descriptor still refers to it.

use super::open::{Opened, try_lock};
use super::pages;
use crate::os::private_fds::PrivateFile;
use crate::os::{self, OpenMode};
use gpu_annotate_core::sync::wait;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::PathBuf;

/// The approximate maximum size of one padded write, in bytes.
const MAX_WRITE_BYTES: usize = 64 << 10;

pub struct TraceFile {
    /// The open file, or `None` while there is no writer thread.
    file: Option<PrivateFile>,
    identity: Option<(u64, u64)>,
    path: PathBuf,
    is_stream: bool,
    /// Whether the file already looked deleted when opened, as on file systems with no link counts.
    seemed_deleted: bool,
    length: u64,
    padded: Vec<u8>,
}

impl TraceFile {
    pub fn new(mut opened: Opened) -> Self {
        Self {
            identity: opened.file.identity,
            seemed_deleted: opened.is_stream || is_deleted(&mut opened.file),
            file: Some(opened.file),
            path: opened.path,
            is_stream: opened.is_stream,
            length: 0,
            padded: Vec::new(),
        }
    }

    /// Appends packets to the file. `packets` must hold only whole packets.
    pub fn append(&mut self, mut packets: &[u8]) -> io::Result<()> {
        let mut padded = std::mem::take(&mut self.padded);
        while !packets.is_empty() {
            padded.clear();
            let may_pad = !self.is_stream
                && padded
                    .try_reserve(packets.len().min(MAX_WRITE_BYTES) * 2)
                    .is_ok();
            if may_pad {
                packets = pages::pad(packets, self.length, MAX_WRITE_BYTES, &mut padded);
                self.write(&padded)?;
            } else {
                self.write(std::mem::take(&mut packets))?;
            }
        }
        self.padded = padded;
        Ok(())
    }

    /// Overwrites the last packet with another of the same length. This does not work on a stream.
    pub fn replace_last(&mut self, packet: &[u8]) -> io::Result<()> {
        let start = SeekFrom::Start(self.length - packet.len() as u64);
        self.own_file()?
            .with(|mut file| file.seek(start).and_then(|_| file.write_all(packet)))
    }

    fn write(&mut self, packets: &[u8]) -> io::Result<()> {
        let (length, is_stream, seemed_deleted) =
            (self.length, self.is_stream, self.seemed_deleted);
        let is_deleted = self.own_file()?.with(|mut file| {
            // Write to a pipe in small chunks, so that a slow reader still counts as progress.
            for piece in packets.chunks(if is_stream { 4096 } else { usize::MAX }) {
                if let Err(error) = file.write_all(piece) {
                    if !is_stream {
                        // Remove the partial packet, which would corrupt anything appended to this
                        // file.
                        let _ = file.set_len(length);
                    }
                    return Err(error);
                }
                wait::note_progress();
            }
            Ok(!seemed_deleted && os::is_deleted(file))
        })?;
        if is_deleted {
            return Err(io::Error::other("it has been deleted"));
        }
        self.length += packets.len() as u64;
        Ok(())
    }

    /// Returns the open file, reopening it if we closed it or the program closed its descriptor.
    fn own_file(&mut self) -> io::Result<&mut PrivateFile> {
        self.file.take_if(|file| !file.is_own());
        match self.file.take() {
            Some(file) => Ok(self.file.insert(file)),
            None => {
                let mode = if self.is_stream {
                    OpenMode::Append
                } else {
                    OpenMode::Write
                };
                let mut file = PrivateFile::open(&self.path, mode)?;
                if file.identity != self.identity {
                    return Err(io::Error::other("another file has taken its place"));
                }
                try_lock(&mut file)?;
                if !self.is_stream {
                    file.with(|mut file| file.seek(SeekFrom::End(0)))?;
                }
                Ok(self.file.insert(file))
            }
        }
    }

    /// Closes the file. The next write reopens it.
    pub fn close(&mut self) {
        self.file = None;
        self.padded = Vec::new();
    }
}

fn is_deleted(file: &mut PrivateFile) -> bool {
    file.with(|file| Ok(os::is_deleted(file))).unwrap_or(false)
}
