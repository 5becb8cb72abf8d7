//! Every call of a push/pop range in one process, as a tree.

use crate::model::{End, Thread};
use std::ops::{Index, IndexMut};
use std::sync::Arc;

/// An index into [`Scopes`]. A parent's is lower than its children's.
pub type ScopeId = u32;

/// The parent of the outermost ranges. It stands for "outside any range".
pub const OUTSIDE: ScopeId = 0;

/// One call of a range, or a stand-in for calls that device work is charged to.
#[derive(Clone, Copy)]
pub struct Scope {
    /// An index into the process's keys.
    pub row: u32,
    pub parent: ScopeId,
    /// An index into the process's threads.
    pub thread: u32,
    pub began: u64,
    pub ended: u64,
    pub kind: ScopeKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ScopeKind {
    /// A call that the thread made.
    Call(End),
    /// The rest of this call, after a range around it has ended first and left it a new parent.
    Continued(ScopeId),
    /// This many calls from a graph's capture, placed under the range that replayed the graph.
    Captured(u32),
}

pub struct Scopes(Vec<Scope>);

impl Default for Scopes {
    fn default() -> Self {
        Self(vec![Scope {
            row: 0,
            parent: OUTSIDE,
            thread: 0,
            began: 0,
            ended: u64::MAX,
            kind: ScopeKind::Captured(0),
        }])
    }
}

impl Scopes {
    pub fn add(&mut self, scope: Scope) -> ScopeId {
        self.0.push(scope);
        self.0.len() as ScopeId - 1
    }

    /// The number of ids, including [`OUTSIDE`].
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// All scopes but [`OUTSIDE`], parents first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (ScopeId, &Scope)> {
        let all = self.0.iter().enumerate().skip(1);
        all.map(|(id, scope)| (id as ScopeId, scope))
    }

    /// The scope and its ancestors, innermost first, without [`OUTSIDE`].
    pub fn path(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |id| Some(self[*id].parent))
            .take_while(|id| *id != OUTSIDE)
    }

    /// The call that a scope continues, or else the scope itself.
    pub fn call(&self, scope: ScopeId) -> ScopeId {
        match self[scope].kind {
            ScopeKind::Continued(call) => call,
            _ => scope,
        }
    }

    /// The index of a scope's row, or `None` for [`OUTSIDE`].
    pub fn row(&self, scope: ScopeId) -> Option<u32> {
        (scope != OUTSIDE).then(|| self[scope].row)
    }
}

impl Index<ScopeId> for Scopes {
    type Output = Scope;

    fn index(&self, id: ScopeId) -> &Scope {
        &self.0[id as usize]
    }
}

impl IndexMut<ScopeId> for Scopes {
    fn index_mut(&mut self, id: ScopeId) -> &mut Scope {
        &mut self.0[id as usize]
    }
}

/// Where one thread stood at each moment.
pub struct HostThread {
    pub thread: Arc<Thread>,
    /// Each time at which the innermost scope changed, with the new one.
    pub changes: Vec<(u64, ScopeId)>,
    /// The intervals in which the thread was not recorded, in order.
    pub unrecorded: Vec<(u64, u64)>,
    /// Some launch of this thread led to device work.
    pub launches_work: bool,
}

impl HostThread {
    /// The innermost scope at this time.
    pub fn scope_at(&self, time: u64) -> ScopeId {
        let passed = self.changes.partition_point(|(at, _)| *at <= time);
        self.changes[..passed]
            .last()
            .map_or(OUTSIDE, |change| change.1)
    }

    /// Whether the thread was recorded at this time.
    pub fn is_recorded_at(&self, time: u64) -> bool {
        let begun = self.unrecorded.partition_point(|(from, _)| *from <= time);
        (self.unrecorded[..begun].last()).is_none_or(|(_, until)| *until <= time)
    }

    /// Cuts an interval where the innermost scope changes. Visits each part's scope, begin and end.
    pub fn visit(&self, mut begin: u64, end: u64, mut visit: impl FnMut(ScopeId, u64, u64)) {
        let (passed, later) = self
            .changes
            .split_at(self.changes.partition_point(|(at, _)| *at <= begin));
        let mut scope = passed.last().map_or(OUTSIDE, |change| change.1);
        for &(at, next) in later.iter().take_while(|(at, _)| *at < end) {
            visit(scope, begin, at);
            (begin, scope) = (at, next);
        }
        if begin < end {
            visit(scope, begin, end);
        }
    }
}
