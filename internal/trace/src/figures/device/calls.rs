//! Counts failed API calls, and finds the waits among the others.
//!
//! Whether a slow call waited depends on work that is reported later. So such calls stay here
//! together with a window of the latest launches and work, and are judged before it moves past them.

use crate::event::{ApiCall, DeviceWork, Value, WorkKind};
use crate::figures::cuda::Wait;
use crate::figures::key::RowId;
use crate::figures::sums::Figures;
use crate::figures::waits::{Backlog, LaunchedWork, OwnCopy, SLOW_CALL_NS, wait_end};
use rustc_hash::FxHashMap;

/// The window keeps at least this many launches and pieces of work, and at most twice as many.
const WINDOW: usize = 1 << 15;

/// An API call that has returned.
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

/// Consecutive work of one launch on one device.
#[derive(Clone, Copy)]
struct Work {
    launch: u64,
    device: u64,
    end: u64,
    /// The copy and its size, if the work is one.
    copy: Option<(OwnCopy, u64)>,
}

#[derive(Default)]
pub struct Calls {
    /// The slow calls that have not been judged yet.
    slow: Vec<Call>,
    /// The id and the begin time of each launch in the window.
    launches: Vec<(u64, u64)>,
    work: Vec<Work>,
}

impl Calls {
    pub fn add_call(&mut self, call: Call, figures: &mut Figures) {
        let numbers = &call.numbers;
        if numbers.error != 0 {
            let key = call.row.map(|row| figures.rows[row].key().to_static());
            let failure = (key, call.name.to_string(), numbers.error);
            *figures.cuda.failures.entry(failure).or_default() += 1;
        }
        if numbers.is_synchronizing && numbers.launch == 0 {
            call.add_wait(numbers.end, 0, figures);
        } else if numbers.is_synchronizing
            || numbers.end.saturating_sub(numbers.begin) > SLOW_CALL_NS
        {
            self.slow.push(call);
            if self.slow.len() >= 2 * WINDOW {
                self.move_window(figures);
            }
        }
    }

    /// Takes the ids and begin times of a thread's launches.
    pub fn add_launches(&mut self, launches: &mut Vec<(u64, u64)>, figures: &mut Figures) {
        self.launches.append(launches);
        if self.launches.len() >= 2 * WINDOW {
            self.move_window(figures);
        }
    }

    #[inline]
    pub fn add_work(&mut self, work: &DeviceWork<'_>, device: u64, figures: &mut Figures) {
        let is_same = |last: &&mut Work| (last.launch, last.device) == (work.id, device);
        if let Some(last) = self.work.last_mut().filter(is_same) {
            last.end = last.end.max(work.end);
            return;
        }
        self.work.push(Work {
            launch: work.id,
            device,
            end: work.end,
            copy: (work.kind == WorkKind::Copy && work.graph == 0).then(|| own_copy(work)),
        });
        if self.work.len() >= 2 * WINDOW {
            self.move_window(figures);
        }
    }

    /// Adds the waits among the calls that have not been judged yet.
    pub fn add_to(&self, figures: &mut Figures) {
        self.judge(&self.slow, figures);
    }

    /// Judges the calls whose launches and work have had time to come, and drops the oldest of those.
    #[cold]
    fn move_window(&mut self, figures: &mut Figures) {
        let recent = self.launches.len().checked_sub(WINDOW / 2);
        let horizon = recent.map_or(0, |index| self.launches[index].1);
        self.slow.sort_by_key(|call| call.numbers.begin);
        let old = self
            .slow
            .partition_point(|call| call.numbers.begin < horizon);
        let count = old.max(self.slow.len().saturating_sub(WINDOW));
        self.judge(&self.slow[..count], figures);
        self.slow.drain(..count);
        self.launches
            .drain(..self.launches.len().saturating_sub(WINDOW));
        self.work.drain(..self.work.len().saturating_sub(WINDOW));
    }

    fn judge(&self, calls: &[Call], figures: &mut Figures) {
        if calls.is_empty() {
            return;
        }
        let mut by_launch = FxHashMap::<u64, Work>::default();
        for work in &self.work {
            let all = by_launch.entry(work.launch).or_insert(*work);
            all.end = all.end.max(work.end);
        }
        let mut by_device = FxHashMap::<u64, Vec<_>>::default();
        for &(id, launched) in &self.launches {
            if let Some(&Work { device, end, .. }) = by_launch.get(&id) {
                by_device
                    .entry(device)
                    .or_default()
                    .push(LaunchedWork { launched, end });
            }
        }
        let backlogs = by_device
            .into_iter()
            .map(|(device, all)| (device, Backlog::new(all)));
        let backlogs = Vec::from_iter(backlogs);
        for call in calls {
            let own = by_launch
                .get(&call.numbers.launch)
                .filter(|own| own.launch != 0);
            let of_device = backlogs
                .iter()
                .filter(|it| own.is_none_or(|own| own.device == it.0));
            let (copy, bytes) = own.and_then(|own| own.copy).unzip();
            if let Some(until) = wait_end(&call.numbers, of_device.map(|it| &it.1), copy) {
                call.add_wait(until, bytes.unwrap_or(0), figures);
            }
        }
    }
}

/// A copy's times and kind of host memory, and its size.
fn own_copy(work: &DeviceWork<'_>) -> (OwnCopy, u64) {
    let field = |key| work.fields.iter().find(|it| it.0 == key).map(|it| it.1);
    let copy = OwnCopy {
        begin: work.begin,
        end: work.end,
        is_pageable: matches!(field("pageable"), Some(Value::Bool(true))),
    };
    match field("bytes") {
        Some(Value::U64(bytes)) => (copy, bytes),
        _ => (copy, 0),
    }
}
