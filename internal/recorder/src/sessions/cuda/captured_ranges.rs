//! The ranges in which each graph node was captured, kept for sessions that did not see the capture.
//!
//! A server captures its graphs at start-up, which is mostly in standby or in a pause, or has long left
//! the ring. So each thread's [`CaptureTracker`] follows its pushes while a capture is in progress,
//! whether or not a session listens.

use crate::records::clock::Scale;
use crate::records::record::{Batch, Kind, OwnedBatch, Record};
use gpu_annotate_core::lock::Lock;
use gpu_annotate_core::pause::HeardPushes;
use gpu_annotate_sys::cuda::graph_captures;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

/// The archive keeps the ranges of at least so many nodes, and of at most twice as many.
const KEPT_NODES: usize = 1 << 18;

/// The push records of the ranges around a node, outermost first.
pub type Path = Arc<[OwnedBatch]>;

/// Each node's path, in a newer and an older generation.
static ARCHIVE: Lock<Option<[FxHashMap<u64, Path>; 2]>> = Lock::new(None);
/// How many captures have ended.
static CAPTURES_ENDED: AtomicU32 = AtomicU32::new(0);

/// Notes that a capture is about to end.
pub fn note_capture_ending() {
    CAPTURES_ENDED.fetch_add(1, SeqCst);
}

/// Returns the ranges in which a node was captured, if there were any.
pub fn path_of(node: u64) -> Option<Path> {
    ARCHIVE.with(|archive| {
        let mut generations = archive.iter().flatten();
        generations.find_map(|paths| paths.get(&node).cloned())
    })
}

fn store(node: u64, path: Path) {
    ARCHIVE.with(|archive| {
        let [newer, older] = archive.get_or_insert_default();
        if newer.len() >= KEPT_NODES {
            *older = std::mem::take(newer);
        }
        newer.insert(node, path);
    });
}

/// Follows one thread's open ranges through the records that may lie inside a capture.
#[derive(Default)]
pub struct CaptureTracker {
    /// The count of ended captures just before the previous read of the ring, and before the current one.
    ended: [u32; 2],
    /// `None` while no capture is near.
    ranges: Option<OpenRanges>,
}

struct OpenRanges {
    /// The time and the record of each open push, outermost first.
    pushes: Vec<(u64, OwnedBatch)>,
    heard: HeardPushes,
    /// The previous node's path, unless a range has begun or ended since.
    last_path: Option<Path>,
}

impl CaptureTracker {
    /// Call this before each read of the thread's ring.
    pub fn begin_read(&mut self) {
        self.ended = [self.ended[1], CAPTURES_ENDED.load(SeqCst)];
    }

    /// Archives the nodes that were captured in a batch. Away from captures, it skips the batch.
    pub fn read(&mut self, batch: Batch<'_>, scale: &Scale) {
        if !graph_captures::any_in_progress() && CAPTURES_ENDED.load(SeqCst) == self.ended[0] {
            self.ranges = None;
            return;
        }
        let ranges = self.ranges.get_or_insert_with(OpenRanges::new);
        let mut records = batch.records();
        while let Some((record, alone)) = records.rest().first() {
            records.next();
            ranges.apply(record, alone, scale);
        }
    }
}

impl OpenRanges {
    fn new() -> Self {
        Self {
            pushes: Vec::new(),
            heard: HeardPushes::none(),
            last_path: None,
        }
    }

    fn apply(&mut self, record: Record<'_>, alone: Batch<'_>, scale: &Scale) {
        match record.kind {
            Kind::Push => {
                self.pushes
                    .push((scale.time(record.head), alone.to_owned()));
                self.heard.push_heard();
                self.last_path = None;
            }
            Kind::Pop | Kind::PopWith if self.heard.pop() => {
                self.pushes.pop();
                self.last_path = None;
            }
            Kind::Skipped => self.heard.push_unheard(record.small),
            Kind::Cut => *self = Self::new(),
            Kind::Captured => {
                if let Some([node, capture_began]) = record.words() {
                    self.archive(node, capture_began);
                }
            }
            _ => {}
        }
    }

    fn archive(&mut self, node: u64, capture_began: u64) {
        let first = self
            .pushes
            .partition_point(|(time, _)| *time < capture_began);
        let inside = &self.pushes[first..];
        if !inside.is_empty() {
            self.last_path.take_if(|path| path.len() != inside.len());
            let copy = || inside.iter().map(|(_, push)| push.clone()).collect();
            store(node, self.last_path.get_or_insert_with(copy).clone());
        }
    }
}
