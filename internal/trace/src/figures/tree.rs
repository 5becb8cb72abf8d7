//! The call tree.
//!
//! Each moment belongs to one branch, and totals are added up only for a report. So children never
//! exceed their parent, even where recursion has been folded.

use super::device_time::DeviceTime;
use super::key::RowId;
use rustc_hash::FxHashMap;

/// Beyond this many branches, new paths share one branch under their parent.
pub const MOST_BRANCHES: usize = 20_000;

/// An index into a tree's branches. A parent's index is lower than its children's.
pub type BranchId = u32;

/// The parent of the outermost ranges.
pub const ROOT: BranchId = 0;

/// A cached edge of the tree: entering some row from the branch `from` leads to the branch `to`.
#[derive(Clone, Copy)]
pub struct Step {
    pub from: BranchId,
    pub to: BranchId,
}

impl Default for Step {
    /// Returns a step that starts at no branch, and so never matches.
    fn default() -> Self {
        Self {
            from: BranchId::MAX,
            to: ROOT,
        }
    }
}

#[derive(Clone, Default)]
pub struct Branch {
    pub parent: BranchId,
    /// The branch's row. It is `None` for the root, and for the branch of the paths that found no
    /// room.
    pub row: Option<RowId>,
    pub calls: u64,
    pub self_time: u64,
    pub paused: u64,
    /// The device time of the work that was launched in this branch or below it. Work may overlap,
    /// so this is not the sum of the children's.
    pub device: DeviceTime,
}

#[derive(Clone)]
pub struct Tree {
    pub branches: Vec<Branch>,
    children: FxHashMap<(BranchId, Option<RowId>), BranchId>,
}

impl Default for Tree {
    fn default() -> Self {
        Self {
            branches: vec![Branch::default()],
            children: FxHashMap::default(),
        }
    }
}

impl Tree {
    /// Returns the branch for a range of this row that begins inside `parent`. A recursive call
    /// gets its ancestor's branch.
    #[inline]
    pub fn enter(&mut self, parent: BranchId, row: Option<RowId>) -> BranchId {
        match self.children.get(&(parent, row)) {
            Some(child) => *child,
            None => self.enter_first(parent, row),
        }
    }

    #[cold]
    fn enter_first(&mut self, parent: BranchId, row: Option<RowId>) -> BranchId {
        let is_beyond_cap = parent != ROOT && self.branches[parent as usize].row.is_none();
        if is_beyond_cap {
            return parent;
        }
        let has_row = |id: &BranchId| self.branches[*id as usize].row == row;
        let recursion = self.path_up_from(parent).find(has_row);
        if let Some(ancestor) = recursion {
            // Edges back to an ancestor add no branch, so they need a bound of their own.
            if self.children.len() < 4 * MOST_BRANCHES {
                self.children.insert((parent, row), ancestor);
            }
            return ancestor;
        }
        if row.is_some() && self.branches.len() > MOST_BRANCHES {
            return self.enter(parent, None);
        }
        let child = self.branches.len() as BranchId;
        self.branches.push(Branch {
            parent,
            row,
            ..Branch::default()
        });
        self.children.insert((parent, row), child);
        child
    }

    /// The branch and its ancestors, without the root.
    pub fn path_up_from(&self, branch: BranchId) -> impl Iterator<Item = BranchId> {
        std::iter::successors(Some(branch), |id| Some(self.branches[*id as usize].parent))
            .take_while(|id| *id != ROOT)
    }

    /// Adds another tree. `rows` maps each of that tree's rows to the row here.
    pub fn merge(&mut self, other: &Self, rows: &[RowId]) {
        let mut adopted = vec![ROOT];
        for foreign in &other.branches[1..] {
            let row = foreign.row.map(|row| rows[row.0 as usize]);
            let parent = adopted[foreign.parent as usize];
            let id = self.enter(parent, row);
            let branch = &mut self.branches[id as usize];
            branch.calls += foreign.calls;
            branch.self_time = branch.self_time.saturating_add(foreign.self_time);
            branch.paused = branch.paused.saturating_add(foreign.paused);
            // A branch that is folded into an ancestor already has its device time counted there.
            if id > parent {
                branch.device.add(foreign.device);
            }
            adopted.push(id);
        }
    }
}
