//! Finds the times in which a device may have run work that the recording lacks.

use super::device::{Joined, Work};
use crate::model::ProcessInfo;
use gpu_annotate_trace::Expects;

/// Intervals that are sorted by their begin. Each end is the latest so far.
pub struct UnrecordedTimes(Vec<(u64, u64)>);

impl UnrecordedTimes {
    /// Collects a process's losses and pauses.
    pub fn of(process: &ProcessInfo, joined: &Joined) -> Self {
        // A process runs no work after its end.
        let returns = joined.launches.iter().map(|launch| launch.returned);
        let ends = joined.work.iter().map(|work| work.end);
        let ended = returns.chain(ends).fold(process.ended_ns, u64::max);
        let resumed = joined.resumed.iter().map(|time| (*time, *time));
        let all = resumed.chain(pauses(joined)).chain(lost_work(joined));
        Self::new(all.map(|(begin, end)| (begin, end.min(ended))).collect())
    }

    /// Combines the times of the processes that use one device, since any of them can have filled a
    /// gap between the others' work.
    pub fn union<'a>(all: impl Iterator<Item = &'a Self>) -> Self {
        Self::new(all.flat_map(|times| times.0.iter().copied()).collect())
    }

    fn new(mut times: Vec<(u64, u64)>) -> Self {
        times.sort_unstable();
        let mut latest = 0;
        for (_, end) in &mut times {
            latest = latest.max(*end);
            *end = latest;
        }
        Self(times)
    }

    pub fn overlaps(&self, begin: u64, end: u64) -> bool {
        let earlier = &self.0[..self.0.partition_point(|(from, _)| *from <= end)];
        earlier.last().is_some_and(|(_, until)| *until > begin)
    }
}

/// The intervals in which a thread that launches work was not recorded.
///
/// A thread that ends in a pause, or between two files, never resumes. Its interval lasts until the
/// next launch of a thread that is recorded.
fn pauses(joined: &Joined) -> Vec<(u64, u64)> {
    let launching = joined.threads.iter().filter(|thread| thread.launches_work);
    let mut pauses = Vec::from_iter(launching.flat_map(|thread| thread.unrecorded.iter().copied()));
    if pauses.iter().all(|(_, until)| *until != u64::MAX) {
        return pauses;
    }
    let recorded = (joined.launches.iter())
        .filter(|launch| joined.threads[launch.thread as usize].is_recorded_at(launch.began));
    let mut recorded = Vec::from_iter(recorded.map(|launch| launch.began));
    recorded.sort_unstable();
    for (from, until) in pauses.iter_mut().filter(|(_, until)| *until == u64::MAX) {
        let next = recorded.get(recorded.partition_point(|began| began <= from));
        *until = next.copied().unwrap_or(u64::MAX);
    }
    pauses
}

/// Work without a record ran after its launch, and before the work that was launched next.
fn lost_work(joined: &Joined) -> Vec<(u64, u64)> {
    let lost = (joined.launches.iter())
        .filter(|launch| launch.expects == Expects::OneOrMore && launch.lacks_work());
    let lost = Vec::from_iter(lost.map(|launch| launch.began));
    if lost.is_empty() {
        return Vec::new();
    }
    let launched = |work: &Work| Some((joined.launch_of(work)?.began, work.begin));
    let mut recorded = Vec::from_iter(joined.work.iter().filter_map(launched));
    recorded.sort_unstable();
    let interval = |lost_at: u64| {
        let next = recorded.get(recorded.partition_point(|(began, _)| *began < lost_at));
        (lost_at, next.map_or(u64::MAX, |(_, begin)| *begin))
    };
    lost.into_iter().map(interval).collect()
}
