//! Infers whose ranges a helper thread works for.
//!
//! A helper has no push/pop range anywhere in the recording, or is one of PyTorch's autograd
//! threads. It works for the one other thread that has ranges open. Among several, it works for the
//! one that ever launches work itself. Otherwise nothing is inferred.

use super::scopes::{HostThread, OUTSIDE, ScopeId, Scopes};
use crate::analysis::spans::SpanIndex;

const AUTOGRAD_PREFIX: &str = "pt_autograd_";

/// When each thread that is no helper had any range open.
pub struct Owners<'a> {
    threads: &'a [HostThread],
    launching: SpanIndex,
    others: SpanIndex,
    /// The times at which a thread entered or left its outermost range, sorted.
    edges: Vec<u64>,
}

pub fn is_helper(thread: &HostThread) -> bool {
    let name = thread.thread.name().unwrap_or_default();
    thread.changes.is_empty() || name.starts_with(AUTOGRAD_PREFIX)
}

impl<'a> Owners<'a> {
    pub fn new(threads: &'a [HostThread]) -> Self {
        let mut spans = Vec::new();
        if threads.iter().any(is_helper) {
            for (index, thread) in threads
                .iter()
                .enumerate()
                .filter(|(_, thread)| !is_helper(thread))
            {
                let visits = thread
                    .changes
                    .split_inclusive(|(_, scope)| *scope == OUTSIDE);
                spans.extend(visits.map(|visit| (visit[0].0, visit[visit.len() - 1].0, index)));
            }
        }
        spans.sort_unstable();
        let mut edges: Vec<_> = spans.iter().flat_map(|span| [span.0, span.1]).collect();
        edges.sort_unstable();
        let (mut launching, mut others) = (SpanIndex::default(), SpanIndex::default());
        for (began, ended, thread) in spans {
            let index = if threads[thread].launches_work {
                &mut launching
            } else {
                &mut others
            };
            index.add(began, ended, thread);
        }
        Self {
            threads,
            launching,
            others,
            edges,
        }
    }

    /// The other thread's innermost range around a call that this thread made, or [`OUTSIDE`].
    pub fn scope_around(&self, scopes: &Scopes, thread: u32, began: u64, ended: u64) -> ScopeId {
        if !is_helper(&self.threads[thread as usize]) {
            return OUTSIDE;
        }
        let covering = |other: &HostThread| {
            let mut open = scopes.path(other.scope_at(began));
            open.find(|scope| scopes[*scope].ended >= ended)
        };
        let owner = self.owner(began, |other| covering(other).is_some());
        owner.and_then(covering).unwrap_or(OUTSIDE)
    }

    /// As [`HostThread::visit`]. Where a helper is in no range, the owner's range takes its place.
    pub fn visit(
        &self,
        thread: u32,
        begin: u64,
        end: u64,
        mut visit: impl FnMut(ScopeId, u64, u64),
    ) {
        let thread = &self.threads[thread as usize];
        let infers = is_helper(thread);
        thread.visit(begin, end, |scope, mut begin, end| {
            if scope != OUTSIDE || !infers {
                return visit(scope, begin, end);
            }
            let later = &self.edges[self.edges.partition_point(|edge| *edge <= begin)..];
            for &until in later.iter().take_while(|edge| **edge < end).chain([&end]) {
                match self.owner(begin, |other| other.scope_at(begin) != OUTSIDE) {
                    Some(owner) => owner.visit(begin, until, &mut visit),
                    None => visit(OUTSIDE, begin, until),
                }
                begin = until;
            }
        });
    }

    /// The one thread that a helper works for, among those that are in ranges at `time` and qualify.
    fn owner(&self, time: u64, qualifies: impl Fn(&HostThread) -> bool) -> Option<&'a HostThread> {
        for index in [&self.launching, &self.others] {
            let mut candidates = index
                .during(time, time)
                .filter(|thread| qualifies(&self.threads[*thread]));
            if let Some(first) = candidates.next() {
                // One thread has two spans at a time where one range ends and the next begins.
                return candidates
                    .all(|other| other == first)
                    .then(|| &self.threads[first]);
            }
        }
        None
    }
}
