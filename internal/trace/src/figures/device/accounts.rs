//! The rows and branches that are charged for a launch's work.

use crate::figures::key::RowId;
use crate::figures::sums::Figures;
use crate::figures::tree::BranchId;
use std::sync::{Arc, OnceLock};

/// A row or a branch of the call tree that is charged for device time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Payer {
    Row(RowId),
    /// All rows that share this row's name, whatever their origins.
    Name(RowId),
    Branch(BranchId),
}

/// Everything that is charged for work launched inside one stack of ranges.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Payers {
    /// Sorted, and without duplicates, so that recursion is charged once.
    pub all: Vec<Payer>,
    /// The branch of the innermost range.
    pub branch: BranchId,
    /// The title of the launching thread, if it is known.
    pub thread: Option<Arc<str>>,
}

/// The payers of a launch. Work may be reported first, so they are set once the launch is seen.
pub type Account = OnceLock<Arc<Payers>>;

impl Payers {
    /// Adds a row and its name.
    pub fn add_row(&mut self, row: RowId, figures: &Figures) {
        self.add(Payer::Row(row));
        self.add(Payer::Name(figures.rows[row].name_row));
    }

    /// Adds the branch for a range inside the innermost one. `None` stands for the paths that found
    /// no room in the tree.
    pub fn enter(&mut self, row: Option<RowId>, figures: &mut Figures) {
        self.branch = figures.tree.enter(self.branch, row);
        self.add(Payer::Branch(self.branch));
    }

    /// These payers, and inside them the ranges of a graph node's capture, outermost first.
    pub fn with_captured(&self, path: &[RowId], figures: &mut Figures) -> Self {
        let mut payers = self.clone();
        for row in path {
            payers.add_row(*row, figures);
            payers.branch = figures.tree.enter(payers.branch, Some(*row));
        }
        // A captured range that is also open around the launch is folded into that ancestor.
        payers.all.retain(|it| !matches!(it, Payer::Branch(_)));
        for branch in figures.tree.path_up_from(payers.branch) {
            payers.add(Payer::Branch(branch));
        }
        payers
    }

    pub fn contains(&self, payer: Payer) -> bool {
        self.all.binary_search(&payer).is_ok()
    }

    fn add(&mut self, payer: Payer) {
        if let Err(index) = self.all.binary_search(&payer) {
            self.all.insert(index, payer);
        }
    }
}

impl Payer {
    /// Adds device time to the payer's figures.
    #[inline(always)]
    pub fn charge(self, time: u64, is_estimate: bool, figures: &mut Figures) {
        let sum = match self {
            Self::Row(row) => &mut figures.rows[row].tally.rare_mut().device,
            Self::Name(row) => &mut figures.rows[row].tally.rare_mut().name_device,
            Self::Branch(id) => &mut figures.tree.branches[id as usize].device,
        };
        sum.total = sum.total.saturating_add(time);
        sum.is_estimate |= is_estimate;
    }
}
