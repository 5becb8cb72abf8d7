//! Device work, charged to the ranges that were open where it was submitted.

mod callers;
mod times;

pub use callers::Callers;

use super::sums::{Figures, Options};
use crate::event::{DeviceWork, Expects};
use crate::generations::Generations;
use std::sync::Arc;
use times::{Account, DeviceTimes};

/// Each table of ids keeps at least this many, and at most twice as many.
const MOST_OUTSTANDING: usize = 1 << 16;

/// What has been heard of a submission that has not been seen yet.
enum Early {
    /// The submission will fill in this account.
    Work(Arc<Account>),
    Abandoned,
}

/// The device work of one process. Its submissions come from [`ThreadFigures::flush_to_device`], before or
/// after their work.
///
/// [`ThreadFigures::flush_to_device`]: crate::ThreadFigures::flush_to_device
pub struct DeviceFigures {
    /// Without what `times` has.
    figures: Figures,
    times: DeviceTimes,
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
            times: DeviceTimes::default(),
            submissions: Generations::default(),
            launches: Generations::default(),
            early: Generations::default(),
        }
    }

    /// Counts one piece of work.
    pub fn work(&mut self, work: &DeviceWork<'_>) {
        self.work_on(&mut None, work);
    }

    /// The same for one of several on one queue, which is looked up for the first alone.
    #[inline(always)]
    pub(crate) fn work_on(&mut self, queue: &mut Option<usize>, work: &DeviceWork<'_>) {
        let account = self.account_of(work.id);
        let Some(duration) = work.duration() else {
            self.figures.caveats.invalid += 1;
            return;
        };
        let queue = *queue.get_or_insert_with(|| self.times.queue(work.queue, work.queue_title));
        let begin = work.begin.wrapping_sub(work.shift as u64);
        let end = begin.saturating_add(duration);
        self.times.add(queue, begin, end, account);

        let kernels = &mut self.figures.kernels;
        kernels.update(work.kind, work.name, |all| all.record(duration));
        self.figures.caveats.estimated += u64::from(work.is_estimate);
    }

    /// Says that a submission's work will not come.
    pub fn abandon(&mut self, id: u64) {
        if self.submissions.remove(id).is_some() {
            self.figures.caveats.never_finished += 1;
        } else {
            self.keep_early(id, Early::Abandoned);
        }
    }

    /// The figures so far. Outstanding submissions count as never finished.
    pub fn figures(&self) -> Figures {
        let mut figures = self.figures.clone();
        self.times.clone().add_to(&mut figures);
        figures.caveats.never_finished += self.submissions.values().count() as u64;
        figures
    }

    #[inline]
    fn account_of(&mut self, id: u64) -> Arc<Account> {
        if let Some(account) = self.submissions.remove(id) {
            return account;
        }
        if let Some(account) = self.launches.get_mut(id) {
            return Arc::clone(account);
        }
        if let Some(Early::Work(account)) = self.early.get_mut(id) {
            return Arc::clone(account);
        }
        let account = Arc::default();
        self.keep_early(id, Early::Work(Arc::clone(&account)));
        account
    }

    fn keep_early(&mut self, id: u64, early: Early) {
        if self.early.newer_count() >= MOST_OUTSTANDING {
            self.early.age();
        }
        self.early.insert(id, early);
    }

    #[inline]
    fn submitted(&mut self, id: u64, expects: Expects, account: &Arc<Account>) {
        let early = self.early.remove(id);
        match &early {
            Some(Early::Work(unset)) => {
                unset.get_or_init(|| account.get().cloned().unwrap_or_default());
            }
            Some(Early::Abandoned) => self.figures.caveats.never_finished += 1,
            None => {}
        }
        if expects != Expects::Any && early.is_none() {
            if self.submissions.newer_count() >= MOST_OUTSTANDING {
                self.figures.caveats.forgotten += self.submissions.age().len() as u64;
            }
            self.submissions.insert(id, Arc::clone(account));
        }
        if expects != Expects::One {
            if self.launches.newer_count() >= MOST_OUTSTANDING {
                self.launches.age();
            }
            self.launches.insert(id, Arc::clone(account));
        }
    }
}
