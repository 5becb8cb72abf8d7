//! Works out what to fix first, from the causes of a device's idle time in each step.

use super::causes::{Causes, IdleCause};
use super::phases::{PhaseId, PhaseTree, TOP};
use super::windows::{Windows, gaps_in};
use crate::analysis::device::Joined;
use crate::analysis::device::scopes::ScopeId;
use crate::analysis::gaps::DeviceActivity;
use crate::analysis::math::{add, median, sum};
use foldhash::HashMap;
use gpu_annotate_trace::{Expects, Key};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A cause is a finding if it takes at least this part of a step.
const SMALLEST_SHARE: f64 = 0.03;
/// Of a longer run, only about this many steps are examined, evenly spread.
const MOST_STEPS: usize = 5000;

pub struct Finding {
    /// The range to change. `None` is the code outside any range.
    pub range: Option<Key<'static>>,
    /// The most that removing this cause saves in a step.
    pub saves: u64,
    /// The cause is absent from most steps, so `saves` is the mean and not the median.
    pub is_occasional: bool,
    pub kind: FindingKind,
}

pub enum FindingKind {
    /// The range runs while the device is empty.
    Starved { wait: Option<DrainingWait> },
    /// The device finishes each piece of work before the next is launched.
    LaunchBound { phase: PhaseId, launcher: Launcher },
    /// The device is busy, and the range has the most of its time.
    DeviceBound,
}

/// The wait that left the device without work.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct DrainingWait {
    pub range: Option<Key<'static>>,
    pub call: String,
    pub is_pageable_copy: bool,
}

/// How work reaches the device, which decides the remedy.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Launcher {
    Kernels,
    GraphNodes,
    WholeGraph,
    Queue,
}

/// Where idle time is charged: a phase, and its row. Only [`TOP`] has more than one row.
type Place = (PhaseId, Option<u32>);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Charge {
    Starved(Place),
    Launching(Place, Launcher),
}

/// The idle time of one charge in a usual step.
#[derive(Clone, Default)]
struct Usual {
    time: u64,
    /// The part of `time` that is a mean over steps, most of which do not have it.
    occasional: u64,
    /// How much starved time of the whole run followed each wait, or no wait.
    waits: BTreeMap<Option<DrainingWait>, u64>,
}

/// The findings about idle time, with the largest saving first. `step` is the median step's duration.
pub fn about_idle_time(
    joined: &Joined,
    causes: &Causes<'_>,
    device: &DeviceActivity,
    windows: &Windows,
    tree: &PhaseTree,
    step: u64,
) -> Vec<Finding> {
    let smallest = ((step as f64 * SMALLEST_SHARE) as u64).max(1);
    let mut charges = usual_charges(joined, causes, device, windows, tree);
    let mut findings = Vec::new();
    // Children come first. A range that starves the device too little passes its time to its parent.
    while let Some((charge, usual)) = charges.pop_last() {
        let ((_, row), kind) = match charge {
            Charge::Starved((phase, _)) if usual.time < smallest && phase != TOP => {
                let parent = tree.phases[phase as usize].0;
                if parent != TOP {
                    charges
                        .entry(Charge::Starved((parent, tree.phases[parent as usize].1)))
                        .or_default()
                        .add(usual);
                }
                continue;
            }
            _ if usual.time < smallest => continue,
            Charge::Starved(place) => {
                let wait = usual.waits.iter().max_by_key(|(_, time)| **time);
                (
                    place,
                    FindingKind::Starved {
                        wait: wait.and_then(|(wait, _)| wait.clone()),
                    },
                )
            }
            Charge::Launching(place, launcher) => (
                place,
                FindingKind::LaunchBound {
                    phase: place.0,
                    launcher,
                },
            ),
        };
        findings.push(Finding {
            range: row.map(|row| joined.keys[row as usize].clone()),
            saves: usual.time,
            is_occasional: usual.occasional > usual.time / 2,
            kind,
        });
    }
    findings.sort_by_key(|finding| Reverse(finding.saves));
    findings
}

fn usual_charges(
    joined: &Joined,
    causes: &Causes<'_>,
    device: &DeviceActivity,
    windows: &Windows,
    tree: &PhaseTree,
) -> BTreeMap<Charge, Usual> {
    let place = |phase: PhaseId, scope: ScopeId| match phase {
        TOP => (TOP, joined.scopes.row(scope)),
        _ => (phase, tree.phases[phase as usize].1),
    };
    let steps =
        (windows.warm_up..windows.all.len()).step_by(windows.all.len().div_ceil(MOST_STEPS));
    // For each charge, its time in the steps that have any, and its time after each kind of wait.
    let mut in_steps = HashMap::<Charge, Vec<(usize, u64)>>::default();
    let mut after_waits = HashMap::<_, u64>::default();
    for step in steps.clone() {
        let window = windows.all[step];
        let next = windows.all.get(step + 1).map_or(0, |next| next.begin);
        let mut count = |cause, begin: u64, end: u64| {
            let charge = match cause {
                // Between two steps only a range counts, since a server idles there by design.
                IdleCause::Starved { scope, .. }
                    if begin >= window.end && tree.of(scope) == TOP =>
                {
                    return;
                }
                IdleCause::Starved { scope, wait } => {
                    let charge = Charge::Starved(place(tree.of(scope), scope));
                    let wait = wait.map(|wait| {
                        (
                            joined.scopes.row(wait.call.scope),
                            wait.call.name,
                            wait.copy.is_some_and(|copy| copy.is_pageable),
                        )
                    });
                    add(after_waits.entry((charge, wait)).or_default(), end - begin);
                    charge
                }
                IdleCause::Launching(work) if begin < window.end => {
                    let Some(launch) = joined.launch_of(work) else {
                        return;
                    };
                    let launcher = match (launch.expects, work.graph, work.node) {
                        (Expects::One, ..) => Launcher::Queue,
                        (_, 0, 0) => Launcher::Kernels,
                        (_, _, 0) => Launcher::WholeGraph,
                        _ => Launcher::GraphNodes,
                    };
                    let scope = launch.payers.phase();
                    Charge::Launching(place(tree.outermost(scope), scope), launcher)
                }
                _ => return,
            };
            let times = in_steps.entry(charge).or_default();
            match times.last_mut() {
                Some((last, time)) if *last == step => add(time, end - begin),
                _ => times.push((step, end - begin)),
            }
        };
        for part in
            gaps_in(device, window.begin, window.end).chain(gaps_in(device, window.end, next))
        {
            if part.1 < part.2 {
                causes.visit(part, &mut count);
            }
        }
    }

    let usual = |(charge, times): (Charge, Vec<(usize, u64)>)| {
        (
            charge,
            Usual::of(
                times.into_iter().map(|(_, time)| time).collect(),
                steps.len(),
            ),
        )
    };
    let mut charges: BTreeMap<_, _> = in_steps.into_iter().map(usual).collect();
    for ((charge, wait), time) in after_waits {
        let wait = wait.map(|(row, call, is_pageable_copy)| DrainingWait {
            range: row.map(|row| joined.keys[row as usize].clone()),
            call: joined.name(call).into(),
            is_pageable_copy,
        });
        charges.entry(charge).or_default().waits.insert(wait, time);
    }
    charges
}

impl Usual {
    /// From the times of the steps that have any, among `steps` steps.
    fn of(mut times: Vec<u64>, steps: usize) -> Self {
        let mean = sum(times.iter().copied()) / steps as u64;
        if times.len() * 2 <= steps {
            return Self {
                time: mean,
                occasional: mean,
                ..Self::default()
            };
        }
        times.resize(steps, 0);
        Self {
            time: median(times),
            ..Self::default()
        }
    }

    fn add(&mut self, other: Self) {
        add(&mut self.time, other.time);
        add(&mut self.occasional, other.occasional);
        for (wait, time) in other.waits {
            add(self.waits.entry(wait).or_default(), time);
        }
    }
}
