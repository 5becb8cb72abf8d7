//! Notes which ranges were open on a thread at each of its launches, captures and API calls.

use super::accounts::{Account, Payers};
use super::cuda::{Call, CapturedNode, CapturedPhases, Launch, Origin, Phase};
use super::join::DeviceFigures;
use crate::event::{ApiCall, Expects};
use crate::figures::key::RowId;
use crate::figures::sums::Figures;
use crate::figures::tree::BranchId;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// A thread forgets its cached stacks once they hold this many rows in all.
const MOST_ROWS: usize = 1 << 14;

/// The ranges that were open at a launch, by the thread's own ids.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Stack {
    /// Outermost first. Each row is there only once, so that recursion costs nothing.
    rows: Vec<RowId>,
    branch: BranchId,
}

/// What one thread has launched since its last flush. It always flushes to the same [`DeviceFigures`].
#[derive(Default)]
pub struct ThreadLaunches {
    /// The thread's name and id, for the note on work that belongs to no range.
    pub title: Option<Arc<str>>,
    latest: Stack,
    /// The index of `latest` in `known`, unless it has changed since it was looked up.
    latest_index: Option<usize>,
    /// For each row of `latest`, how many ranges enclose the outermost range of that row.
    depths: Vec<usize>,
    /// Each stack's index in `accounts`, which `without_account` continues.
    known: FxHashMap<Stack, usize>,
    /// By branch, the index of the last stack that was there, which spares most lookups the hashing.
    by_branch: Vec<Option<(usize, Vec<RowId>)>>,
    known_rows: usize,
    accounts: Vec<Arc<Account>>,
    without_account: Vec<Stack>,
    /// The id of each submission to a `Queue`, what it expects, and the index of its stack.
    submissions: Vec<(u64, Expects, usize)>,
    /// CUDA's launches, whose origins are indices into `origins`.
    launches: Vec<Launch>,
    /// The index of the stack, and the innermost phase, of each run of launches.
    origins: Vec<(usize, Option<Arc<Phase>>)>,
    /// Whether the last of `origins` describes the ranges that are open now.
    pub has_origin: bool,
    /// The id of each captured graph node, and its rows and phases, outermost first.
    pub nodes: Vec<(u64, Vec<RowId>, CapturedPhases)>,
    calls: Vec<Call>,
}

impl ThreadLaunches {
    /// Brings the stack up to date. The outermost `kept` ranges of the last update are still open,
    /// and `pushed` has the ranges inside them, outermost first. The innermost is on `branch`.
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
        (self.latest.branch, self.has_origin) = (branch, false);
        if before != (kept_rows, branch) || self.latest.rows.len() != kept_rows {
            self.latest_index = None;
        }
    }

    /// Notes a submission to a `Queue` inside the ranges of the last update.
    #[inline]
    pub fn submit(&mut self, id: u64, expects: Expects) {
        let stack = self.stack_index();
        self.submissions.push((id, expects, stack));
    }

    /// Makes the ranges of the last update, with this innermost phase, the origin of CUDA's launches.
    pub fn begin_origin(&mut self, phase: Option<Arc<Phase>>) {
        let stack = self.stack_index();
        self.origins.push((stack, phase));
        self.has_origin = true;
    }

    /// Notes a CUDA call that began at `began`, under the current origin.
    #[inline(always)]
    pub fn launch(&mut self, began: u64, id: u64, expects: Expects) {
        self.launches.push(Launch {
            id,
            began,
            work_end: 0,
            origin: self.origins.len() as u32 - 1,
            device: 0,
            is_awaited: expects != Expects::Any,
        });
    }

    /// Returns the index that the latest stack's account has, or will get at the next flush.
    #[inline]
    fn stack_index(&mut self) -> usize {
        if let Some(index) = self.latest_index {
            return index;
        }
        let branch = self.latest.branch as usize;
        let index = match self.by_branch.get(branch) {
            Some(Some((index, rows))) if *rows == self.latest.rows => *index,
            _ => self.look_up_stack(),
        };
        self.latest_index = Some(index);
        index
    }

    #[inline(never)]
    fn look_up_stack(&mut self) -> usize {
        let known = self.known.get(&self.latest).copied();
        let index = known.unwrap_or_else(|| {
            let index = self.known.len();
            self.known.insert(self.latest.clone(), index);
            self.known_rows += self.latest.rows.len();
            self.without_account.push(self.latest.clone());
            index
        });
        let branch = self.latest.branch as usize;
        self.by_branch
            .resize(self.by_branch.len().max(branch + 1), None);
        self.by_branch[branch] = Some((index, self.latest.rows.clone()));
        index
    }

    /// Notes an API call that has returned. `row` is that of the innermost open range.
    pub fn call(&mut self, call: &ApiCall<'_>, row: Option<RowId>) {
        self.calls.push(Call::new(call, row));
    }

    /// Hands over everything since the last flush. `thread` has the rows that it refers to.
    pub fn hand_over(&mut self, thread: &Figures, device: &mut DeviceFigures) {
        for stack in self.without_account.drain(..) {
            let mut payers = stack.payers(thread, &mut device.figures);
            payers.thread.clone_from(&self.title);
            self.accounts.push(Arc::new(Arc::new(payers).into()));
        }
        for (id, expects, index) in self.submissions.drain(..) {
            device.submitted(id, expects, &self.accounts[index]);
        }
        let DeviceFigures { figures, cuda, .. } = device;
        let origins = self.origins.drain(..).map(|(stack, phase)| Origin {
            payers: self.accounts[stack].get().cloned().unwrap_or_default(),
            phase,
        });
        cuda.add_launches(&self.launches, origins, figures);
        self.launches.clear();
        self.has_origin = false;
        for (id, rows, phases) in self.nodes.drain(..) {
            let rows = rows
                .iter()
                .map(|row| figures.rows.adopt(&thread.rows[*row]))
                .collect();
            cuda.add_node(id, CapturedNode { rows, phases });
        }
        for mut call in self.calls.drain(..) {
            call.row = call.row.map(|row| figures.rows.adopt(&thread.rows[row]));
            cuda.add_call(call, figures);
        }
        if self.known_rows > MOST_ROWS {
            self.known.clear();
            self.by_branch.clear();
            self.latest_index = None;
            self.known_rows = 0;
            self.accounts.clear();
        }
    }
}

impl Stack {
    /// The same ranges by the ids that they have in the device's figures.
    fn payers(&self, thread: &Figures, device: &mut Figures) -> Payers {
        let mut payers = Payers::default();
        for row in &self.rows {
            payers.add_row(device.rows.adopt(&thread.rows[*row]), device);
        }
        let path: Vec<_> = thread.tree.path_up_from(self.branch).collect();
        for id in path.into_iter().rev() {
            let row = thread.tree.branches[id as usize].row;
            payers.enter(row.map(|row| device.rows.adopt(&thread.rows[row])), device);
        }
        payers
    }
}
