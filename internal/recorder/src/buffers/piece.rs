//! A run of records that the history keeps and drops as a unit.

use crate::records::clock::Scale;
use crate::records::record::{Batch, Kind, OwnedBatch};

/// The estimated bytes that a [`Piece`] takes in addition to its records.
const OVERHEAD: usize = 192;

pub struct Piece {
    pub batch: OwnedBatch,
    pub scale: Scale,
    /// The time of the piece's last record.
    pub ended: u64,
    /// The offsets of the records that affect other pieces: unmatched halves of ranges, pauses and
    /// cuts.
    unmatched: Box<[u32]>,
    /// How many of the unmatched records are starts.
    pub starts: usize,
}

/// An end is matched to its begin by the range's id. Pushes have no id and use this key.
const PUSH: u64 = 0;
const NOTHING: u64 = u64::MAX;

impl Piece {
    /// Takes about `size` bytes from the front of a batch. Returns `None` if the batch is empty.
    pub fn take(from: &mut Batch<'_>, size: usize, scale: Scale) -> Option<Self> {
        let (mut records, enough_left) = (from.records(), from.bytes().saturating_sub(size));
        let mut unmatched = Vec::<(u64, usize)>::with_capacity(16);
        let mut last_head = from.first()?.0.head;
        while records.rest().bytes() > enough_left {
            let left = records.rest().bytes();
            let Some(record) = records.next() else { break };
            last_head = record.head;
            let mut end = |range| match unmatched.last() {
                Some((last, _)) if *last == range => drop(unmatched.pop()),
                _ => unmatched.push((NOTHING, left)),
            };
            match record.kind {
                Kind::Pop | Kind::PopWith => end(PUSH),
                Kind::End => end(record.word()),
                Kind::Push => unmatched.push((PUSH, left)),
                Kind::Start => unmatched.push((record.word(), left)),
                Kind::Skipped | Kind::Pause | Kind::Resume | Kind::Cut => {
                    unmatched.push((NOTHING, left))
                }
                _ => {}
            }
        }
        let is_start = |(range, _): &&(u64, usize)| ![PUSH, NOTHING].contains(range);
        let piece = Self {
            batch: from.before(&records).to_owned(),
            scale,
            ended: scale.time(last_head).max(scale.floor),
            unmatched: unmatched
                .iter()
                .map(|(_, left)| (from.bytes() - left) as u32)
                .collect(),
            starts: unmatched.iter().filter(is_start).count(),
        };
        *from = records.rest();
        Some(piece)
    }

    pub fn bytes(&self) -> usize {
        self.batch.get().bytes() + size_of_val(&*self.unmatched) + OVERHEAD
    }

    /// Returns, for each record that affects other pieces, the batch that begins with it.
    pub fn unmatched(&self) -> impl Iterator<Item = Batch<'_>> {
        // SAFETY: `take` has found a record at each offset.
        let from = |offset: &u32| unsafe { self.batch.get().skip_bytes(*offset as usize) };
        self.unmatched.iter().map(from)
    }
}
