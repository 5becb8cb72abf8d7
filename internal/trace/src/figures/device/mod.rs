//! Device work, charged to the ranges that were open where it was submitted.

use super::busy::BusyTime;
use super::key::RowId;
use super::sums::{Figures, Options};
use super::tree::{BranchId, ROOT};
use crate::event::{DeviceWork, Expects};
use crate::generations::Generations;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Each table of ids keeps at least this many, and at most twice as many.
const MOST_OUTSTANDING: usize = 1 << 16;
/// Further queues count as one.
const MOST_QUEUES: usize = 1024;

/// The ranges that were open at a submission.
#[derive(PartialEq)]
pub struct Caller {
    /// Each only once, so that recursion does not multiply device time.
    pub rows: Vec<RowId>,
    pub branch: BranchId,
}

/// A [`Caller`] in the terms of [`DeviceFigures`].
pub struct Account {
    rows: Vec<RowId>,
    name_rows: Vec<RowId>,
    branch: BranchId,
}

/// What has been heard of a submission that has not been seen yet.
#[derive(Default)]
struct Early {
    valid_count: u64,
    time: u64,
    is_abandoned: bool,
}

/// The device work of one process. Its submissions come from [`ThreadFigures::settle`], before or
/// after their work.
///
/// [`ThreadFigures::settle`]: crate::ThreadFigures::settle
pub struct DeviceFigures {
    figures: Figures,
    queues: BTreeMap<u64, BusyTime>,
    /// Apart from `launches`, so that a flood of those cannot push them out.
    submissions: Generations<Arc<Account>>,
    launches: Generations<Arc<Account>>,
    early: Generations<Early>,
}

impl DeviceFigures {
    /// One that has seen no work.
    pub fn new(options: Options) -> Self {
        Self {
            figures: Figures::new(options),
            queues: BTreeMap::new(),
            submissions: Generations::default(),
            launches: Generations::default(),
            early: Generations::default(),
        }
    }

    /// Counts one piece of work.
    pub fn work(&mut self, work: &DeviceWork<'_>) {
        let duration = work.duration();
        match duration {
            Some(duration) => self.add_to_queue_and_kernels(work, duration),
            None => self.figures.caveats.invalid += 1,
        }
        let (count, time) = (duration.is_some().into(), duration.unwrap_or(0));
        if work.id == 0 {
            self.figures.caveats.add_unattributed(count, time);
        } else if let Some(account) = self.submissions.remove(work.id) {
            account.charge(&mut self.figures, count, time);
        } else if let Some(account) = self.launches.get_mut(work.id) {
            account.charge(&mut self.figures, count, time);
        } else if let Some(early) = self.early.get_mut(work.id) {
            early.valid_count += count;
            early.time = early.time.saturating_add(time);
        } else {
            let early = Early {
                valid_count: count,
                time,
                is_abandoned: false,
            };
            self.keep_early(work.id, early);
        }
    }

    /// Says that a submission's work will not come.
    pub fn abandon(&mut self, id: u64) {
        if self.submissions.remove(id).is_some() {
            self.figures.caveats.never_finished += 1;
        } else {
            let early = Early {
                is_abandoned: true,
                ..Early::default()
            };
            self.keep_early(id, early);
        }
    }

    /// The figures so far. Outstanding submissions count as never finished.
    pub fn figures(&self) -> Figures {
        let mut figures = self.figures.clone();
        figures.queues = self.queues.values().map(BusyTime::load).collect();
        let caveats = &mut figures.caveats;
        caveats.never_finished += self.submissions.values().count() as u64;
        for early in self.early.values() {
            caveats.add_unattributed(early.valid_count, early.time);
        }
        figures
    }

    fn add_to_queue_and_kernels(&mut self, work: &DeviceWork<'_>, duration: u64) {
        let has_room = self.queues.len() < MOST_QUEUES || self.queues.contains_key(&work.queue);
        let (id, title) = if has_room {
            (work.queue, work.queue_title)
        } else {
            (u64::MAX, "(other queues)")
        };
        let queue = self.queues.entry(id).or_default();
        title.clone_into(&mut queue.title);
        queue.add(work.begin, work.end);

        let kernels = &mut self.figures.kernels;
        kernels.update(work.kind, work.name, |all| all.record(duration));
        self.figures.caveats.estimated += u64::from(work.is_estimate);
    }

    fn keep_early(&mut self, id: u64, early: Early) {
        if self.early.newer_count() >= MOST_OUTSTANDING {
            let caveats = &mut self.figures.caveats;
            for early in self.early.age().values() {
                caveats.add_unattributed(early.valid_count, early.time);
            }
        }
        self.early.insert(id, early);
    }

    /// `thread` has the figures that the caller's ids refer to.
    pub(super) fn open_account(&mut self, caller: &Caller, thread: &Figures) -> Arc<Account> {
        let Figures { rows, tree, .. } = &mut self.figures;
        let adopt = |row: &RowId| rows.adopt(&thread.rows[*row]);
        let own_rows = distinct(caller.rows.iter().map(adopt).collect());
        let name_rows = distinct(own_rows.iter().map(|row| rows[*row].name_row).collect());

        let path: Vec<_> = thread.tree.path_up_from(caller.branch).collect();
        let mut branch = ROOT;
        for id in path.into_iter().rev() {
            let row = thread.tree.branches[id as usize].row;
            branch = tree.enter(branch, row.map(|row| rows.adopt(&thread.rows[row])));
        }
        Arc::new(Account {
            rows: own_rows,
            name_rows,
            branch,
        })
    }

    pub(super) fn submitted(&mut self, id: u64, expects: Expects, account: &Arc<Account>) {
        let early = self.early.remove(id);
        if let Some(early) = &early {
            account.charge(&mut self.figures, early.valid_count, early.time);
            self.figures.caveats.never_finished += u64::from(early.is_abandoned);
        }
        match expects {
            Expects::One if early.is_some() => {}
            Expects::One => {
                if self.submissions.newer_count() >= MOST_OUTSTANDING {
                    self.figures.caveats.forgotten += self.submissions.age().len() as u64;
                }
                self.submissions.insert(id, Arc::clone(account));
            }
            Expects::Any => {
                if self.launches.newer_count() >= MOST_OUTSTANDING {
                    self.launches.age();
                }
                self.launches.insert(id, Arc::clone(account));
            }
        }
    }
}

impl Account {
    fn charge(&self, figures: &mut Figures, count: u64, time: u64) {
        if self.rows.is_empty() {
            return figures.caveats.add_unattributed(count, time);
        }
        let add_to = |sum: &mut u64| *sum = sum.saturating_add(time);
        for row in &self.rows {
            add_to(&mut figures.rows[*row].tally.rare_mut().device_time);
        }
        for row in &self.name_rows {
            add_to(&mut figures.rows[*row].tally.rare_mut().name_device_time);
        }
        add_to(&mut figures.tree.branches[self.branch as usize].device_time);
    }
}

pub fn distinct(mut rows: Vec<RowId>) -> Vec<RowId> {
    rows.sort_unstable();
    rows.dedup();
    rows.shrink_to_fit();
    rows
}
