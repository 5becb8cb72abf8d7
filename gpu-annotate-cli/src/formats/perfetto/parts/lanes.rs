//! Splits the parts' packets into one lane for each sequence, so that the lanes of a thread can be
//! read side by side.

use crate::formats::perfetto::packet::Packet;
use gpu_annotate_trace::format::{extra, thread, track};
use gpu_annotate_trace::wire::{Wire, take_message, take_varint};
use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::rc::Rc;

/// A lane's packets move to a temporary file in chunks of about this size.
const CHUNK: usize = 64 << 10;

#[derive(Default)]
pub struct Lanes {
    /// The lanes, by part index and sequence id.
    all: BTreeMap<(usize, u64), Lane>,
    file: Option<Rc<File>>,
}

#[derive(Default)]
pub struct Lane {
    pub part: usize,
    pub sequence: u64,
    pub tid: u64,
    /// The packets that were moved to the temporary file. They precede those in `last`.
    chunks: VecDeque<Chunk>,
    /// The newest packets, each as its time, its length and its bytes.
    last: Vec<u8>,
    /// The packets that are being read. `position` says how far.
    current: Vec<u8>,
    position: usize,
}

struct Chunk {
    file: Rc<File>,
    start: u64,
    length: usize,
}

impl Lanes {
    pub fn add(&mut self, part: usize, packet: &Packet<'_>, time: u64) {
        // A lane ends only with its part, which covers the thread until then.
        if packet.extra.flag(extra::THREAD_ENDED) {
            return;
        }
        let lane = self.all.entry((part, packet.sequence)).or_default();
        (lane.part, lane.sequence) = (part, packet.sequence);
        let described = packet.track.and_then(|track| track.message(track::THREAD));
        lane.tid = described
            .and_then(|thread| thread.number(thread::TID))
            .unwrap_or(lane.tid);
        let chunks_before = lane.last.len() / CHUNK;
        lane.last.varint(time);
        lane.last.varint(packet.whole.0.len() as u64);
        lane.last.put(packet.whole.0);
        if lane.last.len() / CHUNK > chunks_before {
            // If the disk is full, the packets stay in memory.
            if let Ok(chunk) = Chunk::write(&mut self.file, &lane.last) {
                lane.chunks.push_back(chunk);
                lane.last.clear();
            }
        }
    }

    pub fn by_thread(self) -> impl Iterator<Item = Vec<Lane>> {
        let mut by_tid = BTreeMap::<_, Vec<_>>::new();
        for lane in self.all.into_values() {
            by_tid.entry(lane.tid).or_default().push(lane);
        }
        by_tid.into_values()
    }
}

impl Chunk {
    fn write(file: &mut Option<Rc<File>>, bytes: &[u8]) -> io::Result<Self> {
        let file = match file {
            Some(file) => Rc::clone(file),
            None => Rc::clone(file.insert(tempfile::tempfile()?.into())),
        };
        let (start, length) = ((&*file).seek(SeekFrom::End(0))?, bytes.len());
        (&*file).write_all(bytes)?;
        Ok(Self {
            file,
            start,
            length,
        })
    }

    fn read(self) -> Vec<u8> {
        let (mut file, mut bytes) = (&*self.file, vec![0; self.length]);
        let read = file
            .seek(SeekFrom::Start(self.start))
            .and_then(|_| file.read_exact(&mut bytes));
        read.expect("a temporary file gives back what it took");
        bytes
    }
}

impl Lane {
    pub fn next_time(&mut self) -> Option<u64> {
        if self.position == self.current.len() {
            let chunk = self.chunks.pop_front();
            self.current = chunk.map_or_else(|| std::mem::take(&mut self.last), Chunk::read);
            self.position = 0;
        }
        take_varint(&mut &self.current[self.position..]).ok()
    }

    pub fn next_packet(&mut self) -> Option<&[u8]> {
        self.next_time()?;
        let mut rest = &self.current[self.position..];
        let packet = take_varint(&mut rest).and_then(|_| take_message(&mut rest));
        self.position = self.current.len() - rest.len();
        packet.ok().map(|packet| packet.0)
    }
}
