//! Device work on its queue's tracks.

use super::lanes::Lane;
use super::recording::Recording;
use super::sequence::Sequence;
use super::tracks::{TrackField, TrackGroup};
use super::work_packets::{WorkBegin, WorkEnd};
use crate::event::DeviceWork;
use crate::format::{TrackKind, extra};
use rustc_hash::FxHashMap;

/// Beyond these numbers, old tracks are no longer used again.
const MOST_QUEUES: usize = 1024;
const MOST_TRACKS: usize = 64;

struct Track {
    uuid: u64,
    field: TrackField,
    /// The sequence that described it last.
    described_by: u32,
    lane: Lane,
}

/// The tracks of a process's queues.
pub struct QueueTracks {
    /// With the title that they have.
    by_queue: FxHashMap<u64, (String, Vec<Track>)>,
    last_uuid: u64,
}

/// The tracks of one queue.
pub struct Tracks<'a> {
    tracks: &'a mut Vec<Track>,
    last_uuid: &'a mut u64,
}

impl QueueTracks {
    pub fn new(recording: &Recording) -> Self {
        Self {
            by_queue: FxHashMap::default(),
            last_uuid: recording.uuid("queues"),
        }
    }

    pub fn of(&mut self, queue: u64, title: &str) -> Tracks<'_> {
        if self.by_queue.len() > MOST_QUEUES {
            self.by_queue.clear();
        }
        let (known_title, tracks) = self.by_queue.entry(queue).or_default();
        if known_title != title {
            title.clone_into(known_title);
            tracks.clear();
        }
        let last_uuid = &mut self.last_uuid;
        Tracks { tracks, last_uuid }
    }
}

impl Tracks<'_> {
    #[inline(always)]
    pub fn write(
        &mut self,
        work: &DeviceWork<'_>,
        arguments: &[u8],
        sequence: &mut Sequence,
        recording: &Recording,
    ) {
        if work.duration().is_none() {
            return sequence.extra(extra::WORK, work.id);
        }
        let track = self.place(work, sequence.id);
        if std::mem::replace(&mut track.described_by, sequence.id) != sequence.id {
            let group = TrackGroup {
                kind: TrackKind::Queue,
                title: work.queue_title,
                owner: Some(work.queue),
            };
            group.describe(sequence, recording, track.uuid);
        }
        sequence.add(WorkBegin {
            work,
            track: track.field,
            arguments,
            arrow: recording.submission_base.wrapping_add(work.id),
        });
        sequence.add(WorkEnd(work.end, track.field));
    }

    /// Puts the work on the first track that can take it.
    #[inline(always)]
    fn place(&mut self, work: &DeviceWork<'_>, sequence: u32) -> &mut Track {
        let takes_it = |track: &mut Track| track.lane.try_add(work.begin, work.end, sequence);
        let index = self.tracks.iter_mut().position(takes_it);
        let index = index.unwrap_or_else(|| {
            takes_it(self.add_track());
            self.tracks.len() - 1
        });
        &mut self.tracks[index]
    }

    #[cold]
    fn add_track(&mut self) -> &mut Track {
        if self.tracks.len() > MOST_TRACKS {
            self.tracks.clear();
        }
        *self.last_uuid += 1;
        let index = self.tracks.len();
        self.tracks.push(Track {
            uuid: *self.last_uuid,
            field: TrackField::new(*self.last_uuid),
            described_by: 0,
            lane: Lane::default(),
        });
        &mut self.tracks[index]
    }
}
