//! Charges the time of CUDA's work to its ranges. Time counts once on each stream.
//!
//! Work arrives sorted by its begin, so a sweep finds the union of the intervals. Work that overlaps
//! nothing is only added to a sum, which is charged when the ranges change. CUPTI may deliver a
//! buffer after one with later work. Such work is assumed to overlap nothing, as is usual on a stream.

use crate::figures::busy::Load;
use crate::figures::device::accounts::Payers;
use crate::figures::sums::Figures;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// Streams beyond this number count as one.
const MOST_STREAMS: usize = 1024;
/// Maximum number of overlapping pieces of work that are remembered for a stream.
const MOST_RUNNING: usize = 64;

/// Maximum number of payers that a stream keeps debts for.
const MOST_DEBTS: usize = 256;

/// The index of a stream in [`Streams`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StreamId(usize);

#[derive(Clone, Default)]
pub struct Stream {
    /// The stream's index among all streams.
    pub index: usize,
    /// The queue's id, or `None` for the entry that the streams share which found no room.
    pub id: Option<u64>,
    pub title: Arc<str>,
    /// The index of its device.
    pub device: u16,
    calls: u64,
    busy: u64,
    first_begin: u64,
    last_begin: u64,
    busy_until: u64,
    /// The payers of the latest work.
    payers: Arc<Payers>,
    /// The number and the time of the work that those payers have not been charged for yet.
    owed: (u64, u64),
    /// The time that earlier payers still owe, by their address. Charging all rows and branches of a
    /// deep stack costs more than adding to this.
    debts: FxHashMap<usize, (Arc<Payers>, u64)>,
    /// When the work of the latest payers ends.
    payers_until: u64,
    /// The payers and the ends of earlier work that was still running when the payers changed.
    running: Vec<(Arc<Payers>, u64)>,
}

impl Stream {
    #[inline(always)]
    pub fn add(&mut self, begin: u64, end: u64, payers: &Arc<Payers>, figures: &mut Figures) {
        if !Arc::ptr_eq(payers, &self.payers) {
            self.change_payers(payers, begin, figures);
        }
        self.owed.0 += 1;
        if begin < self.busy_until {
            return self.add_overlapping(begin, end, figures);
        }
        self.owed.1 += end - begin;
        (self.last_begin, self.payers_until, self.busy_until) = (begin, end, end);
    }

    /// Adds work that begins before all earlier work has ended.
    #[inline(never)]
    fn add_overlapping(&mut self, begin: u64, end: u64, figures: &mut Figures) {
        if begin < self.last_begin {
            self.first_begin = self.first_begin.min(begin);
            self.owed.1 = self.owed.1.saturating_add(end - begin);
            return;
        }
        // The stream and all payers get the time after the other work. A payer that has no part in
        // some of that work also gets the time beside it.
        self.owed.1 = self
            .owed
            .1
            .saturating_add(end.saturating_sub(self.busy_until));
        self.running.retain(|(_, until)| *until > begin);
        let hidden_until = end.min(self.busy_until);
        let beside = |is_shared: &dyn Fn(&Payers) -> bool| {
            let shared = self.running.iter().filter(|(payers, _)| is_shared(payers));
            let covered = shared
                .map(|(_, until)| *until)
                .chain([self.payers_until, begin])
                .max();
            hidden_until.saturating_sub(covered.unwrap_or(begin))
        };
        if self.payers_until < hidden_until {
            for payer in &self.payers.all {
                payer.charge(beside(&|other| other.contains(*payer)), false, figures);
            }
            if self.payers.all.is_empty() {
                figures
                    .caveats
                    .add_unattributed(0, beside(&|other| other.all.is_empty()));
            }
        }
        self.last_begin = begin;
        self.payers_until = self.payers_until.max(end);
        self.busy_until = self.busy_until.max(end);
    }

    #[inline(never)]
    fn change_payers(&mut self, payers: &Arc<Payers>, begin: u64, figures: &mut Figures) {
        self.close_run(figures);
        if self.calls == 0 {
            self.first_begin = begin;
        }
        let previous = std::mem::replace(&mut self.payers, Arc::clone(payers));
        let until = std::mem::take(&mut self.payers_until);
        if until > begin && self.running.len() < MOST_RUNNING {
            self.running.push((previous, until));
        }
    }

    /// Charges the earlier payers for what they owe.
    #[cold]
    fn settle(&mut self, figures: &mut Figures) {
        for (payers, time) in self.debts.drain().map(|(_, debt)| debt) {
            for payer in &payers.all {
                payer.charge(time, false, figures);
            }
        }
    }

    /// Counts the work of the latest payers, and adds its time to their debt.
    fn close_run(&mut self, figures: &mut Figures) {
        let (calls, time) = std::mem::take(&mut self.owed);
        self.calls += calls;
        self.busy = self.busy.saturating_add(time);
        let debt = self.debts.entry(Arc::as_ptr(&self.payers).addr());
        let (_, debt) = debt.or_insert_with(|| (Arc::clone(&self.payers), 0));
        *debt = debt.saturating_add(time);
        if self.debts.len() > MOST_DEBTS {
            self.settle(figures);
        }
        if self.payers.all.is_empty() && calls > 0 {
            figures.caveats.add_unattributed(calls, time);
            if let Some(thread) = &self.payers.thread {
                figures.caveats.add_unattributed_thread(thread);
            }
        }
    }
}

#[derive(Clone, Default)]
pub struct Streams {
    all: Vec<Stream>,
    ids: FxHashMap<Option<u64>, StreamId>,
    /// The scope of each device, by its index.
    devices: Vec<u64>,
}

impl Streams {
    /// Returns the stream with this queue id, and gives it this title and the device with this scope.
    pub fn define(&mut self, id: u64, title: &Arc<str>, scope: u64) -> StreamId {
        let has_room = self.all.len() < MOST_STREAMS || self.ids.contains_key(&Some(id));
        let id = has_room.then_some(id);
        let index = *self.ids.entry(id).or_insert_with(|| {
            self.all.push(Stream::default());
            StreamId(self.all.len() - 1)
        });
        if !self.devices.contains(&scope) {
            self.devices.push(scope);
        }
        let stream = &mut self.all[index.0];
        (stream.id, stream.index) = (id, index.0);
        stream.title = if has_room {
            Arc::clone(title)
        } else {
            "(other queues)".into()
        };
        stream.device = self.devices.iter().position(|it| *it == scope).unwrap_or(0) as u16;
        index
    }

    #[inline(always)]
    pub fn get(&mut self, id: StreamId) -> &mut Stream {
        &mut self.all[id.0]
    }

    /// Charges what is still owed, and adds the figures of each stream that has run anything.
    pub fn add_to(self, figures: &mut Figures) {
        for mut stream in self.all {
            stream.close_run(figures);
            stream.settle(figures);
            figures.queues.extend((stream.calls > 0).then(|| Load {
                title: stream.title.to_string(),
                calls: stream.calls,
                busy: stream.busy,
                span: stream.busy_until.saturating_sub(stream.first_begin),
            }));
        }
    }
}
