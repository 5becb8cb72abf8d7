//! The device figures of a process. The work of `Queue`s is joined to its submissions here, by id
//! and in whichever order the two come.

use super::accounts::Account;
use super::cuda::CudaJoin;
use super::times::{DeviceTimes, Piece};
use crate::event::{DeviceWork, Expects, WorkTimes};
use crate::figures::kernels::KernelId;
use crate::figures::sums::{Figures, Options};
use crate::generations::Generations;
use std::sync::Arc;

/// Each table of ids keeps at least this many entries, and at most twice as many.
const MOST_OUTSTANDING: usize = 1 << 16;

/// What has been reported of a launch that has not been seen yet.
enum Early {
    /// Its work has come, and the launch will fill in this account.
    Work(Arc<Account>),
    Abandoned,
}

/// The device figures of one process. Launches come from [`ThreadFigures::flush_to_device`], before
/// or after their work.
///
/// [`ThreadFigures::flush_to_device`]: crate::ThreadFigures::flush_to_device
pub struct DeviceFigures {
    /// The figures that are settled. `cuda` and `times` have the rest.
    pub(crate) figures: Figures,
    pub(crate) cuda: CudaJoin,
    times: DeviceTimes,
    /// The launches whose work must still come. They are kept apart from `launches`, so that a flood
    /// of those cannot push them out.
    awaited: Generations<Arc<Account>>,
    /// The launches that may get further work.
    launches: Generations<Arc<Account>>,
    early: Generations<Early>,
}

impl DeviceFigures {
    /// Creates figures that have seen no work.
    pub fn new(options: Options) -> Self {
        Self {
            figures: Figures::new(options),
            times: DeviceTimes::default(),
            cuda: CudaJoin::default(),
            awaited: Generations::default(),
            launches: Generations::default(),
            early: Generations::default(),
        }
    }

    /// Counts one piece of a `Queue`'s work.
    pub fn work(&mut self, work: &DeviceWork<'_>) {
        let kernel = self.figures.kernels.id_of(work.kind, work.name);
        let queue = self.queue(work.queue, work.queue_title);
        self.work_on(queue, kernel, &work.times());
    }

    /// Returns the index of the `Queue` with this id, and gives the queue this title.
    pub(crate) fn queue(&mut self, id: u64, title: &str) -> usize {
        self.times.queue(id, title)
    }

    /// As [`work`](Self::work), with the queue and the name looked up already.
    #[inline(always)]
    pub(crate) fn work_on(&mut self, queue: usize, kernel: KernelId, work: &WorkTimes) {
        let account = self.account_of(work.id);
        let Some(duration) = work.duration() else {
            self.figures.caveats.invalid += 1;
            return;
        };
        let begin = work.begin.wrapping_sub(work.shift as u64);
        let end = begin.saturating_add(duration);
        self.times.add(
            Piece {
                begin,
                end,
                queue,
                account,
            },
            &mut self.figures,
        );
        self.figures.kernels[kernel].durations.record(duration);
        self.figures.caveats.estimated += u64::from(work.is_estimate);
    }

    /// Says that a submission's work will not come.
    pub fn abandon(&mut self, id: u64) {
        if self.awaited.remove(id).is_some() {
            self.figures.caveats.never_finished += 1;
        } else {
            self.early
                .insert_within(MOST_OUTSTANDING, id, Early::Abandoned);
        }
    }

    /// Returns the figures so far. Launches whose work has not come count as never finished.
    pub fn figures(&self) -> Figures {
        let mut figures = self.figures.clone();
        self.times.clone().add_to(&mut figures);
        self.cuda.clone().add_to(&mut figures);
        figures.caveats.never_finished += self.awaited.values().count() as u64;
        figures
    }

    #[inline]
    fn account_of(&mut self, id: u64) -> Arc<Account> {
        if let Some(account) = self.awaited.remove(id) {
            return account;
        }
        if let Some(account) = self.launches.get(id) {
            return Arc::clone(account);
        }
        if let Some(Early::Work(account)) = self.early.get(id) {
            return Arc::clone(account);
        }
        let account = Arc::default();
        self.early
            .insert_within(MOST_OUTSTANDING, id, Early::Work(Arc::clone(&account)));
        account
    }

    #[inline]
    pub(super) fn submitted(&mut self, id: u64, expects: Expects, account: &Arc<Account>) {
        let early = self.early.remove(id);
        match &early {
            Some(Early::Work(unset)) => {
                unset.get_or_init(|| account.get().cloned().unwrap_or_default());
            }
            Some(Early::Abandoned) => self.figures.caveats.never_finished += 1,
            None => {}
        }
        if expects != Expects::Any && early.is_none() {
            let forgotten = self
                .awaited
                .insert_within(MOST_OUTSTANDING, id, Arc::clone(account));
            self.figures.caveats.forgotten += forgotten as u64;
        }
        if expects != Expects::One {
            self.launches
                .insert_within(MOST_OUTSTANDING, id, Arc::clone(account));
        }
    }
}
