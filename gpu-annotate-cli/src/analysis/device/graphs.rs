//! Charges a graph's replayed nodes to the ranges of their capture, and scales sampled replays up.

use super::joined::{Estimate, Joined, Payers};
use super::scopes::{OUTSIDE, Scope, ScopeId, ScopeKind, Scopes};
use foldhash::HashMap;
use std::collections::BTreeMap;

/// The ranges that were open when a node was captured. Only those that began during the capture pay.
#[derive(Clone, Copy)]
pub struct CapturedRanges {
    pub own: ScopeId,
    /// The other thread's innermost range, if a helper thread captured the node.
    pub inferred: ScopeId,
    pub capture_began: u64,
}

/// Places copies of captured ranges under the ranges that replay them.
#[derive(Default)]
pub struct Grafts {
    /// The copy of a scope under a base, for a capture that began at a given time.
    copies: HashMap<(ScopeId, ScopeId, u64), ScopeId>,
    /// The captured calls of one row under one parent share a scope.
    children: HashMap<(ScopeId, u32), ScopeId>,
}

impl Grafts {
    /// The payers of a replayed node: the launch's, and under them the capture's.
    pub fn payers(&mut self, scopes: &mut Scopes, launch: Payers, node: CapturedRanges) -> Payers {
        let since = node.capture_began;
        let mut graft =
            |base, source| self.graft(scopes, base, source, since, |scope| scope.began >= since);
        let with_inferred = graft(launch.scope, node.inferred);
        Payers {
            scope: graft(with_inferred, node.own),
            also: launch.also,
            certain: graft(launch.certain, node.own),
        }
    }

    /// Copies `source`, and its ancestors as far as they are included, to below `base`.
    fn graft(
        &mut self,
        scopes: &mut Scopes,
        base: ScopeId,
        source: ScopeId,
        capture_began: u64,
        is_included: impl Fn(&Scope) -> bool,
    ) -> ScopeId {
        let (mut parent, mut missing) = (base, Vec::new());
        for id in scopes
            .path(source)
            .take_while(|id| is_included(&scopes[*id]))
        {
            if let Some(copy) = self.copies.get(&(base, id, capture_began)) {
                parent = *copy;
                break;
            }
            missing.push(id);
        }
        for id in missing.into_iter().rev() {
            let original = scopes[id];
            let kind = ScopeKind::Captured(0);
            let new = || {
                scopes.add(Scope {
                    parent,
                    kind,
                    ..original
                })
            };
            parent = *self
                .children
                .entry((parent, original.row))
                .or_insert_with(new);
            if let ScopeKind::Captured(calls) = &mut scopes[parent].kind {
                *calls = calls.saturating_add(1);
            }
            self.copies.insert((base, id, capture_began), parent);
        }
        parent
    }

    /// Lets the nearest earlier replay that was traced by node stand for each whole replay of its
    /// graph, or else the first later one.
    pub fn scale_samples(&mut self, joined: &mut Joined) {
        if !joined.kept_work().any(|work| work.is_whole_replay()) {
            return;
        }
        // Each graph's replays in the order of their launches, with the indices of their work.
        let mut graphs = BTreeMap::<u64, BTreeMap<(u64, u32), Vec<usize>>>::new();
        for (index, work) in joined.work.iter().enumerate() {
            if let Some(launch) = work.launch.filter(|_| work.graph != 0) {
                let replay = (joined.launches[launch as usize].began, launch);
                graphs
                    .entry(work.graph)
                    .or_default()
                    .entry(replay)
                    .or_default()
                    .push(index);
            }
        }
        for replays in graphs.values() {
            let replays = replays
                .iter()
                .map(|((_, launch), work)| (*launch, &work[..]));
            let replays: Vec<_> = replays
                .map(|(launch, work)| (launch, work, joined.work[work[0]].is_whole_replay()))
                .collect();
            let Some(&(mut sample, mut nodes, _)) = replays.iter().find(|(.., is_whole)| !is_whole)
            else {
                continue;
            };
            for run in replays.chunk_by(|a, b| a.2 == b.2) {
                if run[0].2 {
                    let whole: Vec<_> = run.iter().map(|(_, work, _)| work[0]).collect();
                    self.stand_for(joined, sample, nodes, &whole);
                } else {
                    (sample, nodes, _) = run[run.len() - 1];
                }
            }
        }
    }

    /// `nodes` is the work of the launch `sample`, and `whole` that of the replays that it stands for.
    fn stand_for(&mut self, joined: &mut Joined, sample: u32, nodes: &[usize], whole: &[usize]) {
        // Nodes that overlap on a queue count once, as they would if they had been traced.
        let mut times = BTreeMap::<ScopeId, u64>::new();
        let mut covered = (0, 0);
        for node in nodes.iter().map(|index| &joined.work[*index]) {
            let until = if covered.0 == node.queue {
                covered.1
            } else {
                0
            };
            *times.entry(node.payers.scope).or_default() +=
                node.end.saturating_sub(node.begin.max(until));
            covered = (node.queue, node.end.max(until));
        }
        let mut count = 0;
        for &index in whole {
            let Some(launch) = joined.work[index]
                .launch
                .filter(|_| !joined.work[index].is_skipped)
            else {
                continue;
            };
            count += 1;
            joined.work[index].weight = 0;
            joined.launches[launch as usize].sample = Some(sample);
            let base = joined.launches[launch as usize].payers.scope;
            let is_captured = |scope: &Scope| matches!(scope.kind, ScopeKind::Captured(_));
            for (&source, &time) in &times {
                let scope = self.graft(&mut joined.scopes, base, source, 0, is_captured);
                if scope != base && scope != OUTSIDE {
                    joined.scopes[scope].kind = joined.scopes[source].kind;
                    joined.estimates.push(Estimate {
                        launch,
                        scope,
                        time,
                    });
                }
            }
        }
        for &index in nodes {
            joined.work[index].weight += count;
        }
    }
}
