//! Pools of one thread's tracks for start/end ranges and for streams.
//!
//! Slices on a track must nest, so each open start/end range has a track to itself. Describing a
//! track costs more than the range does, so tracks are reused.

use super::recording::Recording;
use super::sequence::Sequence;
use super::tracks::{TrackField, TrackGroup};
use crate::event::Stream;
use crate::format::TrackKind;
use rustc_hash::FxHashMap;

/// Maximum number of pools. Ranges with further titles, or with longer ones than `LONGEST_TITLE`,
/// each get a new track.
const MOST_POOLS: usize = 4096;
const LONGEST_TITLE: usize = 512;
/// How many streams are cached in a list for linear search.
const MOST_RECENT_STREAMS: usize = 16;

#[derive(Clone, Copy)]
pub struct PoolId(u32);

/// A track that is in use, and the pool that it returns to.
#[derive(Clone, Copy)]
pub struct Lease {
    pub track: TrackField,
    pool: Option<PoolId>,
}

struct RecentStream {
    id: u64,
    title: Box<str>,
    /// The track for this thread's pushes on the stream. Threads that share a stream overlap, so
    /// each has its own.
    pushes: Option<TrackField>,
    ranges: Option<PoolId>,
}

pub struct TrackPools {
    /// For each pool, the tracks that hold no range now.
    free: Vec<Vec<TrackField>>,
    ids: FxHashMap<(TrackKind, Option<u64>), FxHashMap<Box<str>, PoolId>>,
    streams: Vec<RecentStream>,
    /// The tracks for crossing push/pop ranges that hold none now.
    pub free_crossing: Vec<TrackField>,
    /// The uuid of the thread's own track. The uuids of its ranges' tracks count up from it.
    thread_track: u64,
    last_uuid: u64,
}

impl TrackPools {
    pub fn new(thread_track: u64) -> Self {
        Self {
            free: Vec::new(),
            ids: FxHashMap::default(),
            streams: Vec::new(),
            free_crossing: Vec::new(),
            thread_track,
            last_uuid: thread_track,
        }
    }

    /// Returns the group's pool, or `None` if it has none and there is no room for another.
    fn pool_of(&mut self, group: &TrackGroup<'_>) -> Option<PoolId> {
        let by_title = self.ids.get(&(group.kind, group.owner));
        let known = by_title.and_then(|by_title| by_title.get(group.title));
        let has_room = self.free.len() < MOST_POOLS && group.title.len() <= LONGEST_TITLE;
        if known.is_some() || !has_room {
            return known.copied();
        }
        let pool = PoolId(self.free.len() as u32);
        self.free.push(Vec::new());
        let by_title = self.ids.entry((group.kind, group.owner)).or_default();
        by_title.insert(group.title.into(), pool);
        Some(pool)
    }

    #[inline(always)]
    pub fn lease_free(&mut self, pool: Option<PoolId>) -> Option<Lease> {
        let track = self.free[pool?.0 as usize].pop()?;
        Some(Lease { track, pool })
    }

    /// Returns a free track of the group, or else describes a new one. Caches the group's pool in
    /// `pool`.
    pub fn lease(
        &mut self,
        group: &TrackGroup<'_>,
        pool: &mut Option<PoolId>,
        sequence: &mut Sequence,
        recording: &Recording,
    ) -> Lease {
        if pool.is_none() {
            *pool = self.pool_of(group);
        }
        self.lease_free(*pool).unwrap_or_else(|| {
            self.last_uuid += 1;
            Lease {
                track: group.describe(sequence, recording, self.last_uuid),
                pool: *pool,
            }
        })
    }

    #[inline(always)]
    pub fn give_back(&mut self, lease: Lease) {
        if let Some(free) = lease.pool.and_then(|id| self.free.get_mut(id.0 as usize)) {
            free.push(lease.track);
        }
    }

    /// Returns an empty track for a push/pop range that does not nest on its thread's track.
    pub fn lease_crossing(&mut self, sequence: &mut Sequence, recording: &Recording) -> TrackField {
        self.free_crossing.pop().unwrap_or_else(|| {
            let group = TrackGroup {
                kind: TrackKind::Stream,
                title: "overlapping ranges",
                owner: None,
            };
            self.last_uuid += 1;
            group.describe(sequence, recording, self.last_uuid)
        })
    }

    pub fn lease_on_stream(
        &mut self,
        stream: Stream<'_>,
        sequence: &mut Sequence,
        recording: &Recording,
    ) -> Lease {
        let index = self.find_stream(stream);
        let mut pool = self.streams[index].ranges;
        let group = group_of(stream, TrackKind::Ranges);
        let lease = self.lease(&group, &mut pool, sequence, recording);
        self.streams[index].ranges = pool;
        lease
    }

    /// The track of this thread's push/pop ranges and marks on a stream.
    #[inline]
    pub fn stream_track(
        &mut self,
        stream: Stream<'_>,
        sequence: &mut Sequence,
        recording: &Recording,
    ) -> TrackField {
        let index = self.find_stream(stream);
        *self.streams[index].pushes.get_or_insert_with(|| {
            let uuid = recording.uuid((self.thread_track, stream.id, stream.title));
            group_of(stream, TrackKind::Stream).describe(sequence, recording, uuid)
        })
    }

    #[inline]
    fn find_stream(&mut self, stream: Stream<'_>) -> usize {
        let is_it = |known: &RecentStream| known.id == stream.id && *known.title == *stream.title;
        let found = self.streams.iter().position(is_it);
        found.unwrap_or_else(|| self.add_stream(stream))
    }

    #[cold]
    fn add_stream(&mut self, stream: Stream<'_>) -> usize {
        if self.streams.len() == MOST_RECENT_STREAMS {
            self.streams.remove(0);
        }
        self.streams.push(RecentStream {
            id: stream.id,
            title: stream.title.into(),
            pushes: None,
            ranges: None,
        });
        self.streams.len() - 1
    }
}

fn group_of(stream: Stream<'_>, kind: TrackKind) -> TrackGroup<'_> {
    TrackGroup {
        kind,
        title: stream.title,
        owner: Some(stream.id),
    }
}
