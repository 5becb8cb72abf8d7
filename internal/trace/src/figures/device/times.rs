//! The device time of the work on `Queue`s, for each range and queue. Time counts once on each queue.
//!
//! Work is reported in any order, and a union of intervals in bounded memory needs it sorted. So
//! each piece first waits among the latest ones, and the earliest of those go on to the unions.

use super::accounts::{Account, Payer};
use crate::figures::busy::{BusyTime, Load};
use crate::figures::sums::Figures;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// Work may be reported this many pieces late, and still count exactly.
const MOST_LATE: usize = 1 << 16;
/// Queues beyond this number count as one.
const MOST_QUEUES: usize = 1024;

/// One piece of work, on its queue's own clock.
#[derive(Clone)]
pub struct Piece {
    pub begin: u64,
    pub end: u64,
    /// The index that [`DeviceTimes::queue`] has returned.
    pub queue: usize,
    pub account: Arc<Account>,
}

#[derive(Clone, Default)]
struct Queue {
    title: String,
    calls: u64,
    all: BusyTime,
    by_payer: FxHashMap<Payer, BusyTime>,
    unattributed_calls: u64,
    unattributed: BusyTime,
    too_late_calls: u64,
    /// The begin of the last of the pieces that are being added.
    now: u64,
}

impl Queue {
    /// Adds pieces that all have these payers.
    fn add(&mut self, pieces: &[Piece], payers: &[Payer]) {
        let add_to = |time: &mut BusyTime| {
            let is_late = |piece: &&Piece| !time.add_in_order(piece.begin, piece.end, self.now);
            pieces.iter().filter(is_late).count()
        };
        let mut too_late = add_to(&mut self.all);
        for payer in payers {
            too_late = too_late.max(add_to(self.by_payer.entry(*payer).or_default()));
        }
        if payers.is_empty() {
            self.unattributed_calls += pieces.len() as u64;
            add_to(&mut self.unattributed);
        }
        self.calls += pieces.len() as u64;
        self.too_late_calls += too_late as u64;
    }

    fn add_to(self, figures: &mut Figures) {
        for (payer, time) in &self.by_payer {
            payer.charge(time.busy(), false, figures);
        }
        let caveats = &mut figures.caveats;
        caveats.add_unattributed(self.unattributed_calls, self.unattributed.busy());
        caveats.too_late += self.too_late_calls;
        figures.queues.extend((self.calls > 0).then(|| Load {
            title: self.title,
            calls: self.calls,
            busy: self.all.busy(),
            span: self.all.span(),
        }));
    }
}

#[derive(Clone, Default)]
pub struct DeviceTimes {
    queues: Vec<Queue>,
    queue_indices: FxHashMap<u64, usize>,
    waiting: Vec<Piece>,
}

impl DeviceTimes {
    /// Returns the index of the queue with this id, and gives the queue this title.
    pub fn queue(&mut self, id: u64, title: &str) -> usize {
        let has_room = self.queues.len() < MOST_QUEUES || self.queue_indices.contains_key(&id);
        let (id, title) = if has_room {
            (id, title)
        } else {
            (u64::MAX, "(other queues)")
        };
        let index = *self.queue_indices.entry(id).or_insert_with(|| {
            self.queues.push(Queue::default());
            self.queues.len() - 1
        });
        if self.queues[index].title != title {
            self.queues[index].title = title.into();
        }
        index
    }

    /// Adds a piece. `figures` has the rows that the pieces refer to.
    #[inline]
    pub fn add(&mut self, piece: Piece, figures: &mut Figures) {
        if self.waiting.len() == 2 * MOST_LATE {
            self.unite_earliest(MOST_LATE, figures);
        }
        self.waiting.push(piece);
    }

    pub fn add_to(mut self, figures: &mut Figures) {
        self.unite_earliest(self.waiting.len(), figures);
        for queue in self.queues {
            queue.add_to(figures);
        }
    }

    /// Adds the `count` earliest of the waiting pieces to the unions.
    fn unite_earliest(&mut self, count: usize, figures: &mut Figures) {
        self.waiting.sort_by_key(|piece| piece.begin);
        for piece in &self.waiting[..count] {
            self.queues[piece.queue].now = piece.begin;
        }
        let are_alike =
            |a: &Piece, b: &Piece| a.queue == b.queue && Arc::ptr_eq(&a.account, &b.account);
        for pieces in self.waiting[..count].chunk_by(are_alike) {
            let payers = pieces[0].account.get();
            let all = payers.map_or(&[][..], |payers| &payers.all);
            self.queues[pieces[0].queue].add(pieces, all);
            if let Some(thread) = payers
                .and_then(|it| it.thread.as_ref())
                .filter(|_| all.is_empty())
            {
                figures.caveats.add_unattributed_thread(thread);
            }
        }
        self.waiting.drain(..count);
    }
}
