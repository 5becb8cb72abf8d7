//! Appending to a file, and to no other.
//!
//! On Linux the writing thread has descriptors of its own, which the program cannot reach. Elsewhere
//! the program may close ours and get its number again, so each write first checks what it is.

use super::open::Opened;
use super::pages;
use crate::os;
use gpu_annotate_core::sync::wait;
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

/// The most bytes of one write.
const PIECE: usize = 64 << 10;

pub struct TraceFile {
    /// `None` while no thread writes.
    file: Option<File>,
    identity: Option<(u64, u64)>,
    path: PathBuf,
    is_stream: bool,
    length: u64,
    padded: Vec<u8>,
}

impl TraceFile {
    pub fn new(opened: Opened) -> Self {
        Self {
            identity: os::file_identity(&opened.file),
            file: Some(opened.file),
            path: opened.path,
            is_stream: opened.is_stream,
            length: 0,
            padded: Vec::new(),
        }
    }

    /// Takes whole packets.
    pub fn append(&mut self, mut packets: &[u8]) -> io::Result<()> {
        let mut padded = std::mem::take(&mut self.padded);
        while !packets.is_empty() {
            padded.clear();
            let may_pad =
                !self.is_stream && padded.try_reserve(packets.len().min(PIECE) * 2).is_ok();
            if may_pad {
                packets = pages::pad(packets, self.length, PIECE, &mut padded);
                self.write(&padded)?;
            } else {
                self.write(std::mem::take(&mut packets))?;
            }
        }
        self.padded = padded;
        Ok(())
    }

    fn write(&mut self, packets: &[u8]) -> io::Result<()> {
        let (length, is_stream) = (self.length, self.is_stream);
        let file = self.own_file()?;
        // A slow reader shows progress only if the pieces are small.
        for piece in packets.chunks(if is_stream { 4096 } else { usize::MAX }) {
            if let Err(error) = file.write_all(piece) {
                if !is_stream {
                    // Half a packet would spoil every file that is appended to this one.
                    let _ = file.set_len(length);
                }
                return Err(error);
            }
            wait::note_progress();
        }
        self.length += packets.len() as u64;
        Ok(())
    }

    fn own_file(&mut self) -> io::Result<&mut File> {
        self.let_go_unless_own();
        match self.file.take() {
            Some(file) => Ok(self.file.insert(file)),
            None => {
                let file = os::open_stream(&self.path)?;
                if os::file_identity(&file) != self.identity {
                    return Err(io::Error::other("another file has taken its place"));
                }
                os::try_lock(&file);
                Ok(self.file.insert(file))
            }
        }
    }

    /// A descriptor that has become the program's must not even be closed.
    fn let_go_unless_own(&mut self) {
        let identity = self.identity;
        std::mem::forget(
            self.file
                .take_if(|file| os::file_identity(file) != identity),
        );
    }

    /// For the thread that opened it. The next write opens it again.
    pub fn close(&mut self) {
        self.let_go_unless_own();
        self.file = None;
        self.padded = Vec::new();
    }
}
