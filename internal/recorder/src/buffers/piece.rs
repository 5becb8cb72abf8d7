//! The records that the history keeps and drops together.

use crate::records::clock::Scale;
use crate::records::record::{Batch, Kind, OwnedBatch};

/// What a piece takes beside its records.
const OVERHEAD: usize = 192;

pub struct Piece {
    pub batch: OwnedBatch,
    pub scale: Scale,
    /// The time of its last record.
    pub ended: u64,
    /// Where those records begin that concern other pieces: halves of ranges, pauses and cuts.
    loose: Box<[u32]>,
    /// How many of those are starts.
    pub starts: usize,
}

/// What the end of a range has in common with its begin: its id, or else one of these.
const PUSH: u64 = 0;
const NOTHING: u64 = u64::MAX;

impl Piece {
    /// Takes about so many bytes from the front of the batch, unless that is empty.
    pub fn take(from: &mut Batch<'_>, size: usize, scale: Scale) -> Option<Self> {
        let (mut records, enough_left) = (from.records(), from.bytes().saturating_sub(size));
        let mut loose = Vec::<(u64, usize)>::with_capacity(16);
        let mut last_head = from.first()?.0.head;
        while records.rest().bytes() > enough_left {
            let left = records.rest().bytes();
            let Some(record) = records.next() else { break };
            last_head = record.head;
            let mut end = |range| match loose.last() {
                Some((last, _)) if *last == range => drop(loose.pop()),
                _ => loose.push((NOTHING, left)),
            };
            match record.kind {
                Kind::Pop | Kind::PopWith => end(PUSH),
                Kind::End => end(record.word()),
                Kind::Push => loose.push((PUSH, left)),
                Kind::Start => loose.push((record.word(), left)),
                Kind::Skipped | Kind::Pause | Kind::Resume | Kind::Cut => {
                    loose.push((NOTHING, left))
                }
                _ => {}
            }
        }
        let is_start = |(range, _): &&(u64, usize)| ![PUSH, NOTHING].contains(range);
        let piece = Self {
            batch: from.before(&records).to_owned(),
            scale,
            ended: scale.time(last_head).max(scale.floor),
            loose: loose
                .iter()
                .map(|(_, left)| (from.bytes() - left) as u32)
                .collect(),
            starts: loose.iter().filter(is_start).count(),
        };
        *from = records.rest();
        Some(piece)
    }

    pub fn bytes(&self) -> usize {
        self.batch.get().bytes() + size_of_val(&*self.loose) + OVERHEAD
    }

    /// The batches that begin with a record which concerns other pieces.
    pub fn loose(&self) -> impl Iterator<Item = Batch<'_>> {
        // SAFETY: `take` has found a record at each.
        let from = |offset: &u32| unsafe { self.batch.get().skip_bytes(*offset as usize) };
        self.loose.iter().map(from)
    }
}
