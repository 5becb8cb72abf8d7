//! `GPU_ANNOTATE=ring`: the latest records of all threads, as they were written.
//!
//! Room is taken from whoever has most, so a busy thread cannot crowd out a quiet one. Threads that
//! have ended count as one, so that many brief ones cannot crowd out a busy one either.

use crate::records::clock::Scale;
use crate::records::record::{Batch, OwnedBatch};
use crate::sessions::decoder::Decoder;
use crate::sessions::session::Session;
use gpu_annotate_core::map::Map;
use gpu_annotate_core::sync::wait;
use gpu_annotate_trace::Thread;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

/// What a batch and a thread take beside their records.
const BATCH_OVERHEAD: usize = 160;
const THREAD_OVERHEAD: usize = 256;
/// Records are dropped in pieces of about so many bytes.
const LARGEST_BATCH: usize = 16 << 10;

pub struct History {
    limit: usize,
    kept: Mutex<Threads>,
}

#[derive(Default)]
struct Threads {
    /// By serial number.
    live: Map<u64, ThreadHistory>,
    /// Oldest first.
    ended: VecDeque<ThreadHistory>,
    live_bytes: usize,
    ended_bytes: usize,
}

#[derive(Clone)]
struct ThreadHistory {
    thread: Thread,
    name: Option<Arc<str>>,
    batches: VecDeque<Arc<KeptBatch>>,
    bytes: usize,
}

struct KeptBatch {
    batch: OwnedBatch,
    scale: Scale,
    /// At its first record.
    is_paused: bool,
}

impl KeptBatch {
    fn bytes(&self) -> usize {
        self.batch.bytes() + BATCH_OVERHEAD
    }
}

impl ThreadHistory {
    /// Drops the oldest batches, of at least so many bytes if it has them, and gives their size.
    fn shed(&mut self, wanted: usize) -> usize {
        let mut freed = 0;
        while freed < wanted {
            let Some(oldest) = self.batches.pop_front() else {
                break;
            };
            freed += oldest.bytes();
        }
        self.bytes -= freed;
        freed
    }
}

impl Threads {
    /// Says whether anything was left to drop.
    fn make_room(&mut self) -> bool {
        let largest = self.live.values_mut().max_by_key(|history| history.bytes);
        if let Some(largest) = largest.filter(|largest| largest.bytes > self.ended_bytes) {
            // More than is needed now, so that the search is seldom made.
            self.live_bytes -= largest.shed(largest.bytes.div_ceil(32));
            return true;
        }
        let Some(oldest) = self.ended.front_mut() else {
            return false;
        };
        self.ended_bytes -= oldest.shed(1);
        if oldest.batches.is_empty() {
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
        if let Some(mut kept) = wait::for_turn(&self.kept) {
            change(&mut kept);
            while kept.live_bytes + kept.ended_bytes > self.limit && kept.make_room() {}
        }
    }

    pub fn add(
        &self,
        thread: Thread,
        name: Option<&Arc<str>>,
        batch: Batch<'_>,
        scale: Scale,
        is_paused: bool,
    ) {
        // A small ring still holds several.
        let size = (self.limit / 16).clamp(256, LARGEST_BATCH);
        for batch in batch.copies(size) {
            let kept = KeptBatch {
                batch,
                scale,
                is_paused,
            };
            self.keep(thread, name, kept);
        }
    }

    fn keep(&self, thread: Thread, name: Option<&Arc<str>>, batch: KeptBatch) {
        self.change(|kept| {
            let history = kept
                .live
                .entry(thread.serial)
                .or_insert_with(|| ThreadHistory {
                    thread,
                    name: name.cloned(),
                    batches: VecDeque::new(),
                    bytes: 0,
                });
            history.bytes += batch.bytes();
            kept.live_bytes += batch.bytes();
            history.batches.push_back(Arc::new(batch));
        });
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

    /// What it holds now. The records are shared, not copied.
    pub fn snapshot(&self) -> Snapshot {
        let Some(kept) = wait::for_turn(&self.kept) else {
            return Snapshot(Vec::new());
        };
        Snapshot(
            kept.ended
                .iter()
                .chain(kept.live.values())
                .cloned()
                .collect(),
        )
    }
}

pub struct Snapshot(Vec<ThreadHistory>);

impl Snapshot {
    /// Decodes all into a session, and closes that at `now`.
    pub fn replay(self, session: &Arc<Session>, now: u64) {
        for history in self.0 {
            let Some(first) = history.batches.front() else {
                continue;
            };
            let name = history.name.as_deref();
            let mut decoder = Decoder::new(session.clone(), history.thread, name, first.is_paused);
            for kept in history.batches {
                decoder.read(kept.batch.get(), &kept.scale);
                decoder.flush_to_shared();
            }
            decoder.finish(now);
            wait::note_progress();
        }
        session.close(now);
    }
}
