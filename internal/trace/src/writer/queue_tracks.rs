//! The tracks of a process's queues. Each queue has as many as its overlapping work needs.

use super::lanes::Lane;
use super::recording::Recording;
use rustc_hash::FxHashMap;

/// Beyond this many queues, the tracks of all of them are forgotten and new ones are made.
const MOST_QUEUES: usize = 1024;
/// Beyond this many tracks of one queue, they are forgotten and new ones are made.
const MOST_TRACKS: usize = 64;

struct Track {
    uuid: u64,
    /// The sequence that described the track last.
    described_by: u32,
    lane: Lane,
}

pub struct QueueTracks {
    /// Each queue's title and tracks, by its id.
    by_queue: FxHashMap<u64, (String, Vec<Track>)>,
    last_uuid: u64,
}

/// The tracks of one queue.
pub struct Tracks<'a> {
    tracks: &'a mut Vec<Track>,
    last_uuid: &'a mut u64,
    /// The index of the track that took the first slice.
    preferred: Option<usize>,
}

impl QueueTracks {
    pub fn new(recording: &Recording) -> Self {
        Self {
            by_queue: FxHashMap::default(),
            last_uuid: recording.uuid("queues"),
        }
    }

    /// Returns the tracks of a queue. A queue that has been renamed starts with none.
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
        Tracks {
            tracks,
            last_uuid,
            preferred: None,
        }
    }
}

impl Tracks<'_> {
    /// Puts a slice of `sequence` on a track, and returns that track's uuid and lane. It tries the track
    /// of the first slice, since changing tracks is slow, and then each in turn (first fit). Calls
    /// `describe` with the uuid unless this sequence was the last to use the track.
    #[inline(always)]
    pub fn place(
        &mut self,
        begin: u64,
        end: u64,
        sequence: u32,
        describe: impl FnOnce(u64),
    ) -> (u64, &mut Lane) {
        let takes_it = |track: &mut Track| track.lane.try_add(begin, end, sequence);
        let index = (self.preferred)
            .filter(|index| self.tracks.get_mut(*index).is_some_and(takes_it))
            .or_else(|| self.tracks.iter_mut().position(takes_it));
        let index = index.unwrap_or_else(|| {
            takes_it(self.add_track());
            self.tracks.len() - 1
        });
        self.preferred.get_or_insert(index);
        let track = &mut self.tracks[index];
        if std::mem::replace(&mut track.described_by, sequence) != sequence {
            describe(track.uuid);
        }
        (track.uuid, &mut track.lane)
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
            described_by: 0,
            lane: Lane::default(),
        });
        &mut self.tracks[index]
    }
}
