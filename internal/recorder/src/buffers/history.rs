//! `GPU_ANNOTATE=ring`: the latest records of all threads, as they were written.
//!
//! Room is taken from whoever has most, so a busy thread cannot crowd out a quiet one. Threads that
//! have ended count as one, so that many brief ones cannot crowd out a busy one either.

use super::edge::{Edges, Half, ThreadEdge};
use super::piece::Piece;
use crate::records::clock::Scale;
use crate::records::record::Batch;
use crate::sessions::decoder::Decoder;
use crate::sessions::session::Session;
use gpu_annotate_core::map::Map;
use gpu_annotate_core::sync::wait;
use gpu_annotate_trace::Thread;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

/// The estimated bytes that an ended thread takes in addition to its records.
const THREAD_OVERHEAD: usize = size_of::<ThreadHistory>() + 128;
/// Records are dropped in pieces of at most about this many bytes.
const LARGEST_PIECE: usize = 16 << 10;
const NO_ROOM: &str = "the ring had no room for all the long ranges that began before it";

pub struct History {
    limit: usize,
    kept: Mutex<Threads>,
}

#[derive(Default)]
struct Threads {
    /// The running threads, by serial number.
    live: Map<u64, ThreadHistory>,
    /// The threads that have ended, oldest first.
    ended: VecDeque<ThreadHistory>,
    live_bytes: usize,
    ended_bytes: usize,
    edges: Edges,
    /// The time after the last record of any thread that has been dropped altogether.
    dropped_until: Option<u64>,
}

#[derive(Clone)]
struct ThreadHistory {
    thread: Thread,
    name: Option<Arc<str>>,
    edge: ThreadEdge,
    pieces: VecDeque<Arc<Piece>>,
    bytes: usize,
    /// How many of the thread's start records have no end in their own piece.
    starts: usize,
}

impl ThreadHistory {
    fn new(thread: Thread, name: Option<&Arc<str>>, is_paused: bool) -> Self {
        Self {
            thread,
            name: name.cloned(),
            edge: ThreadEdge::new(is_paused),
            pieces: VecDeque::new(),
            bytes: 0,
            starts: 0,
        }
    }

    /// Drops the oldest pieces until `wanted` bytes are free or none is left. Returns the bytes
    /// freed.
    fn drop_oldest(&mut self, wanted: usize, edges: &mut Edges, limit: usize) -> usize {
        let mut freed = 0;
        while freed < wanted {
            let Some(oldest) = self.pieces.pop_front() else {
                break;
            };
            edges.pass(&oldest, self.thread, &mut self.edge, limit);
            freed += oldest.bytes();
            self.starts -= oldest.starts;
        }
        self.bytes -= freed;
        freed
    }
}

impl Threads {
    /// Drops some records of whichever thread holds the most. Returns whether there was anything to
    /// drop.
    fn make_room(&mut self, limit: usize) -> bool {
        // An end is held for as long as its start is, so the threads that have starts pay for the ends.
        let starts = || {
            self.live
                .values()
                .map(|history| history.starts)
                .sum::<usize>()
        };
        let for_each_start = match self.edges.end_bytes {
            0 => 0,
            bytes => bytes / starts().max(1),
        };
        let weight = |history: &ThreadHistory| history.bytes + history.starts * for_each_start;
        let largest = self.live.values_mut().max_by_key(|history| weight(history));
        if let Some(largest) = largest.filter(|largest| weight(largest) > self.ended_bytes) {
            // This frees more than is needed now, so that the search is seldom repeated.
            self.live_bytes -=
                largest.drop_oldest(largest.bytes.div_ceil(32), &mut self.edges, limit);
            return true;
        }
        let Some(oldest) = self.ended.front_mut() else {
            return false;
        };
        self.ended_bytes -= oldest.drop_oldest(1, &mut self.edges, limit);
        if oldest.pieces.is_empty() {
            self.edges.cut(&mut oldest.edge);
            self.dropped_until = self.dropped_until.max(oldest.edge.whole_since);
            self.ended.pop_front();
            self.ended_bytes -= THREAD_OVERHEAD;
        }
        true
    }
}

impl History {
    pub fn new(limit: u64) -> Self {
        Self {
            limit: limit.try_into().unwrap_or(usize::MAX),
            kept: Mutex::default(),
        }
    }

    fn change(&self, change: impl FnOnce(&mut Threads)) {
        if let Some(mut kept) = wait::lock_blocking(&self.kept) {
            change(&mut kept);
            while kept.live_bytes + kept.ended_bytes + kept.edges.bytes() > self.limit
                && kept.make_room(self.limit)
            {}
        }
    }

    /// Stores a batch of one thread's records. Returns the [`Scale::floor`] for that thread's next
    /// batch.
    pub fn add(
        &self,
        thread: Thread,
        name: Option<&Arc<str>>,
        mut batch: Batch<'_>,
        mut scale: Scale,
        is_paused: bool,
    ) -> u64 {
        // Even a small ring should hold several pieces.
        let size = (self.limit / 16).clamp(256, LARGEST_PIECE);
        while let Some(piece) = Piece::take(&mut batch, size, scale) {
            scale.floor = piece.ended + 1;
            self.change(|kept| {
                let new = || ThreadHistory::new(thread, name, is_paused);
                let history = kept.live.entry(thread.serial).or_insert_with(new);
                history.bytes += piece.bytes();
                history.starts += piece.starts;
                kept.live_bytes += piece.bytes();
                history.pieces.push_back(Arc::new(piece));
            });
        }
        scale.floor
    }

    pub fn name_thread(&self, thread: Thread, name: &Arc<str>) {
        self.change(|kept| {
            if let Some(history) = kept.live.get_mut(&thread.serial) {
                history.name = Some(name.clone());
            }
        });
    }

    pub fn end_thread(&self, thread: Thread) {
        self.change(|kept| {
            if let Some(history) = kept.live.remove(&thread.serial) {
                kept.live_bytes -= history.bytes;
                kept.ended_bytes += history.bytes + THREAD_OVERHEAD;
                kept.ended.push_back(history);
            }
        });
    }

    /// Returns the current contents. The pieces are shared, not copied.
    pub fn snapshot(&self) -> Snapshot {
        let Some(kept) = wait::lock_blocking(&self.kept) else {
            return Snapshot::default();
        };
        Snapshot {
            threads: kept
                .ended
                .iter()
                .chain(kept.live.values())
                .cloned()
                .collect(),
            halves: kept.edges.ranges.values().cloned().collect(),
            lost: kept.edges.lost,
            dropped_until: kept.dropped_until,
        }
    }
}

#[derive(Default)]
pub struct Snapshot {
    threads: Vec<ThreadHistory>,
    /// The dropped halves of start/end ranges.
    halves: Vec<Half>,
    lost: u64,
    dropped_until: Option<u64>,
}

impl Snapshot {
    /// Decodes all records into a session, and closes the session at `now`.
    pub fn replay(mut self, session: &Arc<Session>, now: u64) {
        let mut halves = Map::<u64, Vec<Half>>::default();
        for half in std::mem::take(&mut self.halves) {
            halves.entry(half.thread.serial).or_default().push(half);
        }
        for history in std::mem::take(&mut self.threads) {
            let halves = halves.remove(&history.thread.serial).unwrap_or_default();
            self.replay_thread(history, halves, session, now);
        }
        for halves in halves.into_values() {
            let mut gone = ThreadHistory::new(halves[0].thread, None, false);
            gone.edge.whole_since = self.dropped_until;
            self.replay_thread(gone, halves, session, now);
        }
        if let Some(until) = self.dropped_until {
            session.note_dropped_threads(until, now);
        }
        session.close(now);
    }

    fn replay_thread(
        &mut self,
        history: ThreadHistory,
        halves: Vec<Half>,
        session: &Arc<Session>,
        now: u64,
    ) {
        let ThreadHistory { thread, edge, .. } = history;
        let name = history.name.as_deref();
        let is_paused = edge.is_paused && edge.whole_since.is_none();
        let mut decoder = Decoder::new(session.clone(), thread, name, is_paused);
        if let Some(whole_since) = edge.whole_since {
            let mut earlier = edge.pushes;
            earlier.extend(halves.into_iter().filter(|half| half.is_heard));
            earlier.sort_by_key(|half| half.time);
            let earlier = earlier.iter().map(|half| (half.record.get(), half.time));
            decoder.read_gap(earlier, whole_since, edge.heard, edge.is_paused);
            let whom = format!("{} {}", name.unwrap_or("thread"), thread.tid);
            session.with_shared(|shared| shared.note_reach(now.saturating_sub(whole_since), whom));
        }
        for piece in history.pieces {
            decoder.read(piece.batch.get(), &piece.scale);
            decoder.flush_to_shared();
        }
        if let lost @ 1.. = std::mem::take(&mut self.lost) {
            decoder.lost(lost, NO_ROOM);
        }
        decoder.finish(now);
        wait::note_progress();
    }
}
