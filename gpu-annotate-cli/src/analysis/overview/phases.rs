//! The phases of a step: the paths of ranges below the step, and what each did in the median step.

use super::windows::Windows;
use crate::analysis::device::busy::Grouping;
use crate::analysis::device::charges::device_times;
use crate::analysis::device::helpers::is_helper;
use crate::analysis::device::scopes::{OUTSIDE, ScopeId, ScopeKind};
use crate::analysis::device::{Joined, Work};
use crate::analysis::math::add;
use foldhash::{HashMap, HashSet};
use gpu_annotate_trace::{DeviceTime, Key};
use std::cmp::Reverse;

/// An index into a [`PhaseTree`]. A parent's is lower than its children's.
pub type PhaseId = u32;

/// The phase of the step itself, of the ranges around it, and of the time outside any range.
pub const TOP: PhaseId = 0;

pub struct PhaseTree {
    /// Each phase's parent, and the index of its row. [`TOP`] has no row.
    pub phases: Vec<(PhaseId, Option<u32>)>,
    of_scope: Vec<PhaseId>,
    /// For each phase, its ancestor directly below [`TOP`].
    outermost: Vec<PhaseId>,
}

impl PhaseTree {
    pub fn new(joined: &Joined, windows: &Windows) -> Self {
        let mut is_top = vec![false; joined.scopes.count()];
        for window in &windows.all {
            // Where a step goes on after its call, that call is one of its phases.
            for scope in joined
                .scopes
                .path(window.call)
                .skip(windows.are_back_to_back.into())
            {
                if std::mem::replace(&mut is_top[scope as usize], true) {
                    break;
                }
            }
        }
        let mut tree = Self {
            phases: vec![(TOP, None)],
            of_scope: vec![TOP],
            outermost: vec![TOP],
        };
        let mut children = HashMap::default();
        for (id, scope) in joined.scopes.iter() {
            let parent = tree.of(scope.parent);
            let phase = if is_top[joined.scopes.call(id) as usize] {
                TOP
            } else if tree.phases[parent as usize].1 == Some(scope.row) {
                parent
            } else {
                *children
                    .entry((parent, scope.row))
                    .or_insert_with(|| tree.add(parent, scope.row))
            };
            tree.of_scope.push(phase);
        }
        tree
    }

    fn add(&mut self, parent: PhaseId, row: u32) -> PhaseId {
        let phase = self.phases.len() as PhaseId;
        self.phases.push((parent, Some(row)));
        self.outermost.push(if parent == TOP {
            phase
        } else {
            self.outermost[parent as usize]
        });
        phase
    }

    pub fn of(&self, scope: ScopeId) -> PhaseId {
        self.of_scope[scope as usize]
    }

    /// The phase directly below the step that this scope lies in.
    pub fn outermost(&self, scope: ScopeId) -> PhaseId {
        self.outermost[self.of(scope) as usize]
    }
}

/// One phase in one step.
#[derive(Clone, Default)]
pub struct Phase {
    pub id: PhaseId,
    pub key: Key<'static>,
    /// 0 for a phase directly below the step.
    pub depth: usize,
    pub calls: u64,
    pub host_time: u64,
    pub device_time: DeviceTime,
    pub launches: u64,
}

/// The phases of one step, depth first, and among siblings with the most device time first.
/// `work` is that step's.
pub fn of_step(
    joined: &Joined,
    tree: &PhaseTree,
    windows: &Windows,
    step: usize,
    work: &[&Work],
) -> Vec<Phase> {
    let mut is_in_step = vec![false];
    for (id, scope) in joined.scopes.iter() {
        is_in_step.push(match scope.kind {
            ScopeKind::Captured(_) => {
                is_in_step[scope.parent as usize]
                    || scope.parent == OUTSIDE && windows.all[step].call == OUTSIDE
            }
            _ if is_helper(&joined.threads[scope.thread as usize]) => false,
            _ => {
                scope.ended > joined.since
                    && windows.step_of(id, scope.began.max(joined.since)) == Some(step)
            }
        });
    }
    let phase_of = |scope: ScopeId| {
        Some(tree.of(scope)).filter(|phase| *phase != TOP && is_in_step[scope as usize])
    };
    let grouping = Grouping::of_scopes(joined, phase_of);

    let mut phases = vec![None::<Phase>; tree.phases.len()];
    for (id, scope) in joined.scopes.iter() {
        let Some(phase) = phase_of(id).filter(|_| grouping.is_outermost(id)) else {
            continue;
        };
        let key = || joined.keys[scope.row as usize].clone();
        let phase = phases[phase as usize].get_or_insert_with(|| Phase {
            id: phase,
            key: key(),
            ..Phase::default()
        });
        match scope.kind {
            ScopeKind::Call(_) => {
                phase.calls += 1;
                add(
                    &mut phase.host_time,
                    scope.ended.saturating_sub(scope.began.max(joined.since)),
                );
            }
            ScopeKind::Captured(calls) => phase.calls += u64::from(calls),
            ScopeKind::Continued(_) => {}
        }
    }
    let mut launches = vec![0; joined.scopes.count()];
    for launch in HashSet::from_iter(work.iter().filter_map(|work| work.launch)) {
        launches[joined.launches[launch as usize].payers.phase() as usize] += 1;
    }
    let figures = device_times(joined, &grouping, |scope| scope)
        .into_iter()
        .zip(grouping.sums(launches));
    for (phase, (device_time, launches)) in phases.iter_mut().zip(figures) {
        if let Some(phase) = phase {
            (phase.device_time, phase.launches) = (device_time, launches);
        }
    }
    depth_first(tree, phases)
}

fn depth_first(tree: &PhaseTree, phases: Vec<Option<Phase>>) -> Vec<Phase> {
    let is_present: Vec<_> = phases.iter().map(Option::is_some).collect();
    let mut children = vec![Vec::new(); phases.len()];
    for phase in phases.into_iter().flatten() {
        // The parent is missing if it began before the step, as another thread's loop does.
        let parent = tree.phases[phase.id as usize].0 as usize;
        children[if is_present[parent] {
            parent
        } else {
            TOP as usize
        }]
        .push(phase);
    }
    let mut take_children = |parent: PhaseId, depth: usize| {
        let mut own = std::mem::take(&mut children[parent as usize]);
        own.sort_by_key(|phase| Reverse((phase.device_time.total, phase.host_time)));
        own.into_iter()
            .rev()
            .map(move |phase| Phase { depth, ..phase })
    };
    let (mut to_visit, mut ordered) = (Vec::from_iter(take_children(TOP, 0)), Vec::new());
    while let Some(phase) = to_visit.pop() {
        to_visit.extend(take_children(phase.id, phase.depth + 1));
        ordered.push(phase);
    }
    ordered
}
