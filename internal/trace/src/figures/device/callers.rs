//! Which ranges were open on a thread at each of its submissions.

use super::DeviceFigures;
use super::times::{Account, Payer};
use crate::event::Expects;
use crate::figures::key::RowId;
use crate::figures::sums::Figures;
use crate::figures::tree::{BranchId, ROOT};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// A thread forgets its callers once they have named this many rows.
const MOST_ROWS: usize = 1 << 14;

/// The ranges that were open at a submission, by the thread's ids.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Caller {
    /// Outermost first, and each only once, so that recursion costs nothing.
    rows: Vec<RowId>,
    branch: BranchId,
}

/// One thread's submissions. All go to the same [`DeviceFigures`].
#[derive(Default)]
pub struct Callers {
    latest: Caller,
    /// What `known` has for it, unless it has changed.
    latest_index: Option<usize>,
    /// For each of its rows, how many ranges lie beneath the outermost of that row.
    depths: Vec<usize>,
    /// Indices into `accounts`, continued by `without_account`.
    known: FxHashMap<Caller, usize>,
    known_rows: usize,
    accounts: Vec<Arc<Account>>,
    without_account: Vec<Caller>,
    submissions: Vec<(u64, Expects, usize)>,
}

impl Callers {
    /// Tells what has changed since the last call: `kept` of the ranges that were open then still
    /// are, and inside those are `pushed`, outermost first. The innermost is on `branch`.
    #[inline]
    pub fn update(&mut self, kept: usize, pushed: impl Iterator<Item = RowId>, branch: BranchId) {
        let before = (self.latest.rows.len(), self.latest.branch);
        let kept_rows = self.depths.partition_point(|depth| *depth < kept);
        self.depths.truncate(kept_rows);
        self.latest.rows.truncate(kept_rows);
        for (depth, row) in (kept..).zip(pushed) {
            if !self.latest.rows.contains(&row) {
                self.latest.rows.push(row);
                self.depths.push(depth);
            }
        }
        self.latest.branch = branch;
        if before != (kept_rows, branch) || self.latest.rows.len() != kept_rows {
            self.latest_index = None;
        }
    }

    /// Notes a submission under the ranges of the last update.
    #[inline]
    pub fn submit(&mut self, id: u64, expects: Expects) {
        let known = self
            .latest_index
            .or_else(|| self.known.get(&self.latest).copied());
        let index = known.unwrap_or_else(|| {
            let index = self.known.len();
            self.known.insert(self.latest.clone(), index);
            self.known_rows += self.latest.rows.len();
            self.without_account.push(self.latest.clone());
            index
        });
        self.latest_index = Some(index);
        self.submissions.push((id, expects, index));
    }

    /// Hands over the submissions since the last call. `thread` has the rows that they name.
    pub fn hand_over(&mut self, thread: &Figures, device: &mut DeviceFigures) {
        for caller in self.without_account.drain(..) {
            let account = caller.open_account(thread, &mut device.figures);
            self.accounts.push(Arc::new(account));
        }
        for (id, expects, index) in self.submissions.drain(..) {
            device.submitted(id, expects, &self.accounts[index]);
        }
        if self.known_rows > MOST_ROWS {
            self.known.clear();
            self.latest_index = None;
            self.known_rows = 0;
            self.accounts.clear();
        }
    }
}

impl Caller {
    /// The same ranges by the ids of the device's figures.
    fn open_account(&self, thread: &Figures, device: &mut Figures) -> Account {
        let Figures { rows, tree, .. } = device;
        let mut payers = Vec::new();
        for row in &self.rows {
            let row = rows.adopt(&thread.rows[*row]);
            payers.extend([Payer::Row(row), Payer::Name(rows[row].name_row)]);
        }
        let path: Vec<_> = thread.tree.path_up_from(self.branch).collect();
        let mut branch = ROOT;
        for id in path.into_iter().rev() {
            let row = thread.tree.branches[id as usize].row;
            branch = tree.enter(branch, row.map(|row| rows.adopt(&thread.rows[row])));
        }
        payers.extend(tree.path_up_from(branch).map(Payer::Branch));
        payers.sort_unstable();
        payers.dedup();
        Account::from(Arc::from(payers))
    }
}
