//! Turns the calls of the step range into windows of time on one device.

use crate::analysis::device::scopes::{OUTSIDE, ScopeId};
use crate::analysis::device::{Joined, Work};
use crate::analysis::gaps::{DeviceActivity, Gap};
use crate::analysis::math::{add, median};

/// A leading step is a warm-up if it takes more than this many times the median.
const WARM_UP_FACTOR: u64 = 2;
/// Steps last from one call to the next if the work between the calls is over this part of that inside.
const WORK_BETWEEN: f64 = 0.25;

/// One step, or the whole run.
#[derive(Clone, Copy)]
pub struct Window {
    /// The call of the step range, or [`OUTSIDE`] for the whole run.
    pub call: ScopeId,
    /// When the host began the step, and when it left it.
    pub host: (u64, u64),
    /// The step as the device sees it. Where the host runs ahead, the step begins when the previous
    /// step's work has ended, and lasts until its own has.
    pub begin: u64,
    pub end: u64,
}

impl Window {
    pub fn duration(&self) -> u64 {
        self.end.saturating_sub(self.begin)
    }
}

/// The steps of one process on one device.
pub struct Windows {
    /// In order, including the warm-up.
    pub all: Vec<Window>,
    /// How many of the first are a warm-up.
    pub warm_up: usize,
    /// Each step lasts until the next call begins.
    pub are_back_to_back: bool,
    /// For each scope, the step whose call it is or lies in.
    step_of_scope: Vec<Option<u32>>,
}

impl Windows {
    /// One window from the device's first work to the end of its last.
    pub fn whole_run(joined: &Joined, device: &DeviceActivity) -> Self {
        Self {
            all: vec![Window {
                call: OUTSIDE,
                host: (joined.since, u64::MAX),
                begin: device.first,
                end: device.last,
            }],
            warm_up: 0,
            are_back_to_back: false,
            step_of_scope: vec![None; joined.scopes.count()],
        }
    }

    /// A window for each call. `work` is the process's work on the device.
    pub fn of_calls(joined: &Joined, calls: &[ScopeId], work: &[&Work]) -> Self {
        let mut step_of_scope = vec![None; joined.scopes.count()];
        for (step, call) in (0..).zip(calls) {
            step_of_scope[*call as usize] = Some(step);
        }
        for (id, scope) in joined.scopes.iter() {
            let own = step_of_scope[joined.scopes.call(id) as usize];
            step_of_scope[id as usize] = own.or(step_of_scope[scope.parent as usize]);
        }
        let window = |call: &ScopeId| {
            let (begin, end) = (joined.scopes[*call].began, joined.scopes[*call].ended);
            Window {
                call: *call,
                host: (begin, end),
                begin,
                end,
            }
        };
        let all = calls.iter().map(window).collect();
        let mut windows = Self {
            all,
            warm_up: 0,
            are_back_to_back: false,
            step_of_scope,
        };
        if windows.leave_much_work_between(joined, work) {
            windows.extend_to_next_call();
        }
        windows.follow_the_device(joined, work);
        let usual = median(windows.all.iter().map(Window::duration).collect());
        let is_slow = |window: &&Window| window.duration() > usual.saturating_mul(WARM_UP_FACTOR);
        windows.warm_up = windows.all.iter().take_while(is_slow).count();
        windows
    }

    /// The step of something that began at `time` in this scope: the step around the scope, or else
    /// the latest step that the host was in.
    pub fn step_of(&self, scope: ScopeId, time: u64) -> Option<usize> {
        self.step_of_scope[scope as usize]
            .map(|step| step as usize)
            .or_else(|| {
                let latest = self
                    .all
                    .partition_point(|window| window.host.0 <= time)
                    .checked_sub(1)?;
                (time < self.all[latest].host.1).then_some(latest)
            })
    }

    /// The step that launched this work.
    pub fn step_of_work(&self, joined: &Joined, work: &Work) -> Option<usize> {
        let launched = joined
            .launch_of(work)
            .map_or(work.begin, |launch| launch.began);
        self.step_of(work.payers.phase(), launched)
    }

    /// The index of the median step after the warm-up, and the median duration. Of an even number
    /// of steps, those are the shorter of the two in the middle, and the mean of the two.
    pub fn median(&self) -> (usize, u64) {
        let mut steps = Vec::from_iter(self.warm_up..self.all.len());
        steps.sort_by_key(|step| self.all[*step].duration());
        let [lower, upper] = [(steps.len() - 1) / 2, steps.len() / 2].map(|place| steps[place]);
        (
            lower,
            self.all[lower].duration() / 2 + self.all[upper].duration().div_ceil(2),
        )
    }

    fn leave_much_work_between(&self, joined: &Joined, all: &[&Work]) -> bool {
        let run = self.all[0].host.0..self.all[self.all.len() - 1].host.1;
        let (mut inside, mut between) = (0, 0);
        for work in all {
            if self.step_of_work(joined, work).is_some() {
                add(&mut inside, work.duration());
            } else if joined
                .launch_of(work)
                .is_some_and(|launch| run.contains(&launch.began))
            {
                add(&mut between, work.duration());
            }
        }
        between as f64 > WORK_BETWEEN * inside as f64
    }

    /// The last step has no next call, and is given the usual time after its own.
    fn extend_to_next_call(&mut self) {
        let pauses = self
            .all
            .windows(2)
            .map(|pair| pair[1].host.0.saturating_sub(pair[0].host.1));
        let mut pauses: Vec<_> = pauses.collect();
        pauses.push(median(pauses.clone()));
        for (window, pause) in self.all.iter_mut().zip(pauses) {
            add(&mut window.host.1, pause);
            window.end = window.host.1;
        }
        self.are_back_to_back = true;
    }

    fn follow_the_device(&mut self, joined: &Joined, all: &[&Work]) {
        for work in all {
            if let Some(step) = self.step_of_work(joined, work) {
                self.all[step].end = self.all[step].end.max(work.end);
            }
        }
        for step in 1..self.all.len() {
            let (previous, own) = (self.all[step - 1], &mut self.all[step]);
            if previous.host.1 <= own.host.0 && previous.end < own.end {
                own.begin = own.begin.max(previous.end);
            }
        }
    }
}

/// The device's gaps that overlap an interval, cut to that interval.
pub fn gaps_in(
    device: &DeviceActivity,
    begin: u64,
    end: u64,
) -> impl Iterator<Item = (&Gap, u64, u64)> {
    let later = &device.gaps[device.gaps.partition_point(|gap| gap.end <= begin)..];
    let overlapping = later.iter().take_while(move |gap| gap.begin < end);
    overlapping.map(move |gap| (gap, gap.begin.max(begin), gap.end.min(end)))
}

/// The time in which the device ran anything during a window.
pub fn busy_in(device: &DeviceActivity, window: &Window) -> u64 {
    let (begin, end) = (window.begin.max(device.first), window.end.min(device.last));
    let idle: u64 = gaps_in(device, begin, end)
        .map(|(_, from, to)| to.saturating_sub(from))
        .sum();
    end.saturating_sub(begin).saturating_sub(idle)
}
