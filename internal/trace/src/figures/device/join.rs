//! Joins device work and memory operations to their launches by id, in whichever order they come.

use super::accounts::Account;
use super::calls::Calls;
use super::memory::Memory;
use super::times::{DeviceTimes, Piece, Replay};
use crate::event::{DeviceIdentity, DeviceMemory, DeviceWork, Expects};
use crate::figures::sums::{Figures, Options};
use crate::generations::Generations;
use std::num::NonZeroU64;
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
    /// The figures that are settled. The next three fields have the rest.
    pub(super) figures: Figures,
    pub(super) times: DeviceTimes,
    pub(super) calls: Calls,
    memory: Memory,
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
            calls: Calls::default(),
            memory: Memory::default(),
            awaited: Generations::default(),
            launches: Generations::default(),
            early: Generations::default(),
        }
    }

    /// Counts one piece of work.
    pub fn work(&mut self, work: &DeviceWork<'_>) {
        self.work_on(&mut None, work);
    }

    /// As [`work`](Self::work), for several pieces on one queue. `queue` caches the queue's index.
    #[inline(always)]
    pub(crate) fn work_on(&mut self, queue: &mut Option<usize>, work: &DeviceWork<'_>) {
        let account = self.account_of(work.id);
        let Some(duration) = work.duration() else {
            self.figures.caveats.invalid += 1;
            return;
        };
        let queue = *queue.get_or_insert_with(|| self.times.queue(work.queue, work.queue_title));
        let begin = work.begin.wrapping_sub(work.shift as u64);
        let piece = Piece {
            begin,
            end: begin.saturating_add(duration),
            queue,
            kernel: self.figures.kernels.id_of(work.kind, work.name),
            replay: NonZeroU64::new(work.graph).map(|graph| Replay {
                graph,
                launch: work.id,
                node: work.node,
            }),
            account,
        };
        self.times.add(piece, &mut self.figures);
        self.figures.caveats.estimated += u64::from(work.is_estimate);
    }

    /// Notes valid work of the GPU with this scope, by which slow calls are judged. Only a copy
    /// needs its `fields`.
    #[inline]
    pub(crate) fn gpu_work(&mut self, work: &DeviceWork<'_>, device: u64) {
        self.calls.add_work(work, device, &mut self.figures);
    }

    /// Counts an allocation or a release of device memory.
    pub(crate) fn memory(&mut self, time: u64, memory: &DeviceMemory, device: DeviceIdentity<'_>) {
        let account = (!memory.is_release).then(|| self.account_of(memory.call));
        self.memory.add(time, memory, device, account);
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
        self.calls.add_to(&mut figures);
        self.memory.clone().add_to(&mut figures);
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
