//! Counts failed API calls, and finds the waits among the others.
//!
//! Whether a slow call waited depends on work that is reported later. So such calls stay here, and
//! are judged together before the log forgets the launches around them.

use super::log::LaunchLog;
use crate::event::ApiCall;
use crate::figures::cuda::Wait;
use crate::figures::key::RowId;
use crate::figures::sums::Figures;
use crate::figures::waits::{Backlog, LaunchedWork, OwnCopy, SLOW_CALL_NS, wait_end};
use crate::generations::Generations;
use std::collections::BTreeMap;

/// At least this many slow calls can wait to be judged, and as many copies are remembered.
const MOST_CALLS: usize = 1 << 16;

/// An API call that has returned.
#[derive(Clone)]
pub struct Call {
    name: Box<str>,
    /// The call without its name.
    numbers: ApiCall<'static>,
    /// The row of the innermost range around the call.
    pub row: Option<RowId>,
}

impl Call {
    pub fn new(call: &ApiCall<'_>, row: Option<RowId>) -> Self {
        Self {
            name: call.name.into(),
            numbers: ApiCall { name: "", ..*call },
            row,
        }
    }

    fn add_wait(&self, until: u64, bytes: u64, figures: &mut Figures) {
        let total = until.saturating_sub(self.numbers.begin);
        let key = self.row.map(|row| figures.rows[row].key().to_static());
        let wait = figures.cuda.waits.entry((key, self.name.to_string()));
        wait.or_default().add(&Wait {
            calls: 1,
            total,
            bytes,
        });
    }
}

#[derive(Clone, Default)]
pub struct Calls {
    /// The slow calls that have not been judged yet.
    slow: Vec<Call>,
    /// The latest copies and their sizes, by the ids of their launches.
    copies: Generations<(OwnCopy, u64)>,
}

impl Calls {
    pub fn add(&mut self, call: Call, log: &mut LaunchLog, figures: &mut Figures) {
        let numbers = call.numbers;
        if numbers.error != 0 {
            let key = call.row.map(|row| figures.rows[row].key().to_static());
            let failure = (key, call.name.to_string(), numbers.error);
            *figures.cuda.failures.entry(failure).or_default() += 1;
            if let Some((launch, _)) = log.find(numbers.launch) {
                launch.is_awaited = false;
            }
        }
        let is_slow = numbers.end.saturating_sub(numbers.begin) > SLOW_CALL_NS;
        if numbers.is_synchronizing && numbers.launch == 0 {
            call.add_wait(numbers.end, 0, figures);
        } else if numbers.is_synchronizing || is_slow {
            self.slow.push(call);
        }
        if self.slow.len() >= 2 * MOST_CALLS {
            self.slow.sort_by_key(|call| call.numbers.begin);
            self.judge_before(
                self.slow[MOST_CALLS].numbers.begin.saturating_add(1),
                log,
                figures,
            );
        }
    }

    pub fn add_copy(&mut self, launch: u64, copy: OwnCopy, bytes: u64) {
        self.copies.insert_within(MOST_CALLS, launch, (copy, bytes));
    }

    /// Adds the waits among the slow calls that began before this time, and forgets those calls.
    pub fn judge_before(&mut self, time: u64, log: &mut LaunchLog, figures: &mut Figures) {
        self.slow.sort_by_key(|call| call.numbers.begin);
        let count = self.slow.partition_point(|call| call.numbers.begin < time);
        let backlogs = backlogs_at(&self.slow[..count], log);
        for call in self.slow.drain(..count) {
            let own = log
                .find(call.numbers.launch)
                .filter(|(own, _)| own.work_end > 0);
            let device = own.map(|(own, _)| own.device);
            let of_device = backlogs
                .iter()
                .filter(|it| device.is_none_or(|own| own == it.0));
            let (copy, bytes) = self.copies.get(call.numbers.launch).copied().unzip();
            if let Some(until) = wait_end(&call.numbers, of_device.map(|it| &it.1), copy) {
                call.add_wait(until, bytes.unwrap_or(0), figures);
            }
        }
    }
}

/// Each device's launches that were unfinished when any of the calls began, which are sorted by
/// that time. No other launch can have made one of the calls wait.
fn backlogs_at(calls: &[Call], log: &LaunchLog) -> Vec<(u16, Backlog)> {
    let begins = Vec::from_iter(calls.iter().map(|call| call.numbers.begin));
    let mut by_device = BTreeMap::<u16, Vec<_>>::new();
    // The begins of the last call that is not after the current launch, and of the next call.
    let mut between = 0..0;
    for launch in log.iter().take_while(|_| !begins.is_empty()) {
        if !between.contains(&launch.began) {
            let next = begins.partition_point(|begin| *begin <= launch.began);
            let previous = next.checked_sub(1).map_or(0, |index| begins[index]);
            between = previous..begins.get(next).copied().unwrap_or(u64::MAX);
        }
        if between.end < launch.work_end {
            by_device
                .entry(launch.device)
                .or_default()
                .push(LaunchedWork {
                    launched: launch.began,
                    end: launch.work_end,
                });
        }
    }
    let backlogs = by_device.into_iter();
    backlogs
        .map(|(device, all)| (device, Backlog::new(all)))
        .collect()
}
