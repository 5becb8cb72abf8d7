//! The device time of each range and queue. On one queue, time counts once.
//!
//! Work is reported in any order, and a union in bounded memory needs it sorted. So each piece
//! first waits among the latest ones, and the earliest of those go on to the unions.

use crate::figures::busy::{BusyTime, Load};
use crate::figures::key::RowId;
use crate::figures::sums::Figures;
use crate::figures::tree::BranchId;
use rustc_hash::FxHashMap;
use std::sync::{Arc, OnceLock};

/// Work may be reported this many pieces late, and still count exactly.
const MOST_LATE: usize = 1 << 16;
/// Further queues count as one.
const MOST_QUEUES: usize = 1024;

/// Something that has device time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Payer {
    Row(RowId),
    /// All origins of this row's name.
    Name(RowId),
    Branch(BranchId),
}

/// Who pays for a submission's work. It is not set until the submission has been seen.
pub type Account = OnceLock<Arc<[Payer]>>;

#[derive(Clone)]
struct Piece {
    begin: u64,
    end: u64,
    /// An index into the queues.
    queue: usize,
    account: Arc<Account>,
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
    /// The pieces have one account.
    fn add(&mut self, pieces: &[Piece]) {
        let add_to = |time: &mut BusyTime| {
            let is_late = |piece: &&Piece| !time.add_in_order(piece.begin, piece.end, self.now);
            pieces.iter().filter(is_late).count()
        };
        let payers = pieces[0].account.get().map_or(&[][..], |payers| payers);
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
            let sum = match *payer {
                Payer::Row(row) => &mut figures.rows[row].tally.rare_mut().device.total,
                Payer::Name(row) => &mut figures.rows[row].tally.rare_mut().name_device_time,
                Payer::Branch(id) => &mut figures.tree.branches[id as usize].device.total,
            };
            *sum = sum.saturating_add(time.busy());
        }
        let caveats = &mut figures.caveats;
        caveats.add_unattributed(self.unattributed_calls, self.unattributed.busy());
        caveats.too_late += self.too_late_calls;
        figures.queues.push(Load {
            title: self.title,
            calls: self.calls,
            busy: self.all.busy(),
            span: self.all.span(),
        });
    }
}

#[derive(Clone, Default)]
pub struct DeviceTimes {
    queues: Vec<Queue>,
    queue_indices: FxHashMap<u64, usize>,
    waiting: Vec<Piece>,
}

impl DeviceTimes {
    /// The index of the queue with this id, which takes this title.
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

    #[inline]
    pub fn add(&mut self, queue: usize, begin: u64, end: u64, account: Arc<Account>) {
        if self.waiting.len() == 2 * MOST_LATE {
            self.unite_earliest(MOST_LATE);
        }
        self.waiting.push(Piece {
            begin,
            end,
            queue,
            account,
        });
    }

    /// `figures` has the rows and branches that the accounts name.
    pub fn add_to(mut self, figures: &mut Figures) {
        self.unite_earliest(self.waiting.len());
        for queue in self.queues {
            queue.add_to(figures);
        }
    }

    fn unite_earliest(&mut self, count: usize) {
        self.waiting.sort_by_key(|piece| piece.begin);
        for piece in &self.waiting[..count] {
            self.queues[piece.queue].now = piece.begin;
        }
        let are_alike =
            |a: &Piece, b: &Piece| a.queue == b.queue && Arc::ptr_eq(&a.account, &b.account);
        for pieces in self.waiting[..count].chunk_by(are_alike) {
            self.queues[pieces[0].queue].add(pieces);
        }
        self.waiting.drain(..count);
    }
}
