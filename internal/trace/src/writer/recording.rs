//! The identity of one process's file or capture, and the packets that belong to no thread.

use super::buffer::write_packet;
use super::sequence::{PROCESS_SEQUENCE, write_clock};
use crate::figures::Options;
use crate::format::{
    MAGIC, VERSION, WALL_CLOCK, extra, packet, process, snapshot, trace, trace_uuid, track,
};
use crate::wire::Wire;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::Arc;

/// What a file's header says about the recording process.
#[derive(Clone, Copy, Debug, Default)]
pub struct ProcessHeader<'a> {
    /// The process id.
    pub pid: u32,
    /// The name of the process's track.
    pub title: &'a str,
    /// The process's rank in a parallel job.
    pub rank: Option<u64>,
    /// An offset for the process id and the thread ids, since Perfetto merges processes that have
    /// the same id.
    pub id_offset: u32,
    /// A random number, which keeps the process's track uuids apart from those of other processes.
    pub seed: u64,
    /// When the recording began.
    pub began: u64,
}

/// What a file's header says about the other files of its process and its job.
#[derive(Clone, Copy, Debug)]
pub struct PartHeader {
    /// An id that is the same in all files of the process.
    pub process: u64,
    /// An id that is the same in all files that one copy of the crate has written in the process.
    pub copy: u64,
    /// What was added to the steady clock to get the file's times.
    pub clock_offset: u64,
    /// How many ranks the job has.
    pub ranks: Option<u64>,
    /// Whether the file is a capture, which lacks the ranges that began before it.
    pub is_capture: bool,
}

/// The optional outputs of a recording. The figures for the table are always kept.
#[derive(Clone, Copy, Debug)]
pub struct Wanted {
    /// Whether to encode packets for a file.
    pub packets: bool,
    /// Whether to keep the call tree.
    pub tree: bool,
}

/// The constants that all writers of one file or capture share.
#[derive(Clone, Debug)]
pub struct Recording {
    pub(super) wanted: Wanted,
    /// The process id, with `id_offset` added.
    pub(super) pid: u32,
    pub(super) id_offset: u32,
    pub(super) track: u64,
    /// The offsets that turn the ids of flows and links into the ids of arrows.
    pub(super) flow_base: u64,
    pub(super) link_base: u64,
    title: Arc<str>,
    rank: Option<u64>,
    began: u64,
}

/// Hashes a value to a track uuid that leaves room to count up from it, and always takes eight
/// bytes as a varint.
fn uuid_of(what: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(what) >> 10 | 1 << 54
}

impl Recording {
    /// Creates a recording for this process. Nothing is written yet.
    pub fn new(process: &ProcessHeader<'_>, wanted: Wanted) -> Self {
        let pid = process.pid.wrapping_add(process.id_offset);
        // A forked child may inherit the seed, but not the id and the time.
        let track = uuid_of((process.seed, pid, process.began));
        Self {
            wanted,
            pid,
            id_offset: process.id_offset,
            track,
            flow_base: uuid_of((track, "flows")),
            link_base: uuid_of((track, "links")),
            title: process.title.into(),
            rank: process.rank,
            began: process.began,
        }
    }

    /// Appends the header packets, which follow the run marker.
    pub fn header(&self, out: &mut Vec<u8>) {
        self.header_with(&[], out);
    }

    /// As [`header`](Self::header), for a process that may have several files.
    pub fn header_of(&self, part: Option<&PartHeader>, out: &mut Vec<u8>) {
        let fields = part.iter().flat_map(|part| {
            [
                (extra::PROCESS_ID, part.process),
                (extra::COPY_ID, part.copy),
                (extra::CLOCK_OFFSET, part.clock_offset),
                (extra::RANKS, part.ranks.unwrap_or(0)),
                (extra::IS_CAPTURE, part.is_capture.into()),
            ]
        });
        self.header_with(&Vec::from_iter(fields), out);
    }

    /// As [`header`](Self::header), with further fields of [`extra`] and their values.
    pub fn header_with(&self, more: &[(u32, u64)], out: &mut Vec<u8>) {
        out.message(trace::PACKET, |out| {
            out.message(packet::CLOCK_SNAPSHOT, |out| {
                write_clock(out, WALL_CLOCK);
                out.number(snapshot::PRIMARY, WALL_CLOCK);
            });
        });
        write_packet(out, PROCESS_SEQUENCE, |out| {
            out.message(packet::TRACK, |out| {
                out.number(track::UUID, self.track);
                out.message(track::PROCESS, |out| {
                    out.number(process::PID, self.pid.into());
                    out.text(process::NAME, &self.title);
                });
            });
            out.message(packet::EXTRA, |out| {
                out.number(extra::VERSION, VERSION);
                out.number(extra::TIME, self.began);
                if let Some(rank) = self.rank {
                    out.number(extra::RANK, rank);
                }
                for (field, value) in more {
                    out.number(*field, *value);
                }
            });
        });
    }

    /// Appends the packet that marks a clean end. A file without it counts as cut off.
    pub fn closing(&self, time: u64, out: &mut Vec<u8>) {
        self.notice(time, &[(extra::CLOSED, 1)], out);
    }

    /// Appends a packet which says that the process was alive at `time`. It also has those of the
    /// given fields of [`extra`] that are not 0.
    pub fn notice(&self, time: u64, numbers: &[(u32, u64)], out: &mut Vec<u8>) {
        write_packet(out, PROCESS_SEQUENCE, |out| {
            out.message(packet::EXTRA, |out| {
                for (field, number) in numbers.iter().filter(|(_, number)| *number != 0) {
                    out.number(*field, *number);
                }
                out.number(extra::TIME, time);
            });
        });
    }

    /// Appends a packet with a sentence for the report.
    pub fn note(&self, sentence: &str, out: &mut Vec<u8>) {
        write_packet(out, PROCESS_SEQUENCE, |out| {
            out.message(packet::EXTRA, |out| out.text(extra::NOTE, sentence));
        });
    }

    /// The id of the arrow from a launch to its work. A reader subtracts the process's uuid again.
    #[inline(always)]
    pub(super) fn arrow_of(&self, launch: u64) -> u64 {
        self.track.wrapping_add(launch)
    }

    /// Derives a track uuid from `what` that no other process has.
    pub(super) fn uuid(&self, what: impl Hash) -> u64 {
        uuid_of((self.track, what))
    }

    pub(super) fn options(&self) -> Options {
        Options {
            tree: self.wanted.tree,
            ..Options::default()
        }
    }
}

/// Returns the first bytes of a file, which say which run it belongs to.
pub fn run_marker(run: u64) -> Vec<u8> {
    let mut out = Vec::new();
    out.message(trace::PACKET, |out| {
        out.message(packet::TRACE_UUID, |out| {
            out.number(trace_uuid::HIGH, MAGIC);
            out.number(trace_uuid::LOW, run);
        });
    });
    out
}

/// Reads the run from a file's [`run_marker`]. `start` has the file's first 32 bytes, or all if it
/// is shorter. Returns `None` if the file is not one of ours.
pub fn run_of(start: &[u8]) -> Option<u64> {
    let number_at = run_marker(0).len() - 1;
    let mut run = 0;
    for (place, byte) in start.get(number_at..)?.iter().take(10).enumerate() {
        run |= u64::from(byte & 0x7f) << (7 * place);
        if *byte < 0x80 {
            break;
        }
    }
    start.starts_with(&run_marker(run)).then_some(run)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_files_have_a_run() {
        for run in [0, 300, u64::MAX] {
            assert_eq!(run_of(&[&run_marker(run)[..], b"\xff"].concat()), Some(run));
        }
        assert_eq!(run_of(&run_marker(1)[..9]), None);
        assert_eq!(run_of(b"\n\nsome text that starts with empty lines"), None);
    }
}
