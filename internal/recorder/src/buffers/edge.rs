//! Keeps the begins and ends of ranges that reach across the ring's oldest edge, when the records
//! around them are dropped.

use super::piece::Piece;
use crate::records::record::{Kind, OwnedBatch};
use gpu_annotate_core::map::Map;
use gpu_annotate_core::pause::HeardPushes;
use gpu_annotate_trace::Thread;

/// The estimated bytes that a [`Half`] takes in addition to its record.
const OVERHEAD: usize = 112;

/// One half of a range: a push, a start or an end.
#[derive(Clone)]
pub struct Half {
    pub thread: Thread,
    pub time: u64,
    pub record: OwnedBatch,
    kind: Kind,
    /// False if the range began in a pause, so that no file shows it.
    pub is_heard: bool,
}

/// A thread's state at the oldest record that the ring still has of it.
#[derive(Clone)]
pub struct ThreadEdge {
    /// The time since which the thread's records are complete, or `None` if none has been dropped.
    pub whole_since: Option<u64>,
    pub is_paused: bool,
    /// The dropped pushes that were still open, outermost first.
    pub pushes: Vec<Half>,
    pub heard: HeardPushes,
}

/// The state that all threads' edges share.
#[derive(Default)]
pub struct Edges {
    /// The start/end ranges of which one half has been dropped, by id. Either half may be dropped
    /// first.
    pub ranges: Map<u64, Half>,
    start_bytes: usize,
    pub end_bytes: usize,
    push_bytes: usize,
    /// How many halves were forgotten for lack of room.
    pub lost: u64,
}

impl Half {
    fn bytes(&self) -> usize {
        self.record.get().bytes() + OVERHEAD
    }
}

impl ThreadEdge {
    pub fn new(is_paused: bool) -> Self {
        Self {
            whole_since: None,
            is_paused,
            pushes: Vec::new(),
            heard: HeardPushes::none(),
        }
    }
}

impl Edges {
    pub fn bytes(&self) -> usize {
        self.start_bytes + self.end_bytes + self.push_bytes
    }

    /// Moves a thread's edge past its oldest piece, in a ring of `limit` bytes.
    pub fn pass(&mut self, piece: &Piece, thread: Thread, edge: &mut ThreadEdge, limit: usize) {
        edge.whole_since = Some(piece.ended + 1);
        for (record, alone) in piece.unmatched().filter_map(|batch| batch.first()) {
            let is_heard = record.kind == Kind::End || !edge.is_paused;
            let half = || Half {
                thread,
                time: piece.scale.time(record.head).max(piece.scale.floor),
                record: alone.to_owned(),
                kind: record.kind,
                is_heard,
            };
            match record.kind {
                Kind::Push if is_heard && self.push_bytes < limit / 8 => {
                    let push = half();
                    self.push_bytes += push.bytes();
                    edge.pushes.push(push);
                    edge.heard.push_heard();
                }
                Kind::Push => {
                    self.lost += u64::from(is_heard);
                    edge.heard.push_unheard(1);
                }
                Kind::Skipped => edge.heard.push_unheard(record.small),
                Kind::Pop | Kind::PopWith if edge.heard.pop() => {
                    self.push_bytes -= edge.pushes.pop().map_or(0, |push| push.bytes());
                }
                Kind::Cut => self.cut(edge),
                Kind::Pause | Kind::Resume => edge.is_paused = record.kind == Kind::Pause,
                Kind::Start | Kind::End => match self.ranges.remove(&record.word()) {
                    Some(other) => *self.bytes_of(other.kind) -= other.bytes(),
                    None => self.hold(record.word(), half()),
                },
                _ => {}
            }
        }
        if self.bytes() > limit / 4 * 3 {
            self.forget_older_half();
        }
    }

    /// Forgets a thread's open pushes.
    pub fn cut(&mut self, edge: &mut ThreadEdge) {
        self.push_bytes -= edge
            .pushes
            .drain(..)
            .map(|push| push.bytes())
            .sum::<usize>();
        edge.heard = HeardPushes::none();
    }

    fn hold(&mut self, id: u64, half: Half) {
        *self.bytes_of(half.kind) += half.bytes();
        self.ranges.insert(id, half);
    }

    fn bytes_of(&mut self, kind: Kind) -> &mut usize {
        match kind {
            Kind::End => &mut self.end_bytes,
            _ => &mut self.start_bytes,
        }
    }

    /// Forgets the older half of the start/end ranges, so that ranges which never end cannot fill
    /// the ring.
    fn forget_older_half(&mut self) {
        let mut all = Vec::from_iter(self.ranges.drain());
        all.sort_unstable_by_key(|(_, half)| half.time);
        let forgotten = all.len().div_ceil(2);
        (self.start_bytes, self.end_bytes) = (0, 0);
        self.lost += forgotten as u64;
        for (id, half) in all.drain(forgotten..) {
            self.hold(id, half);
        }
    }
}
