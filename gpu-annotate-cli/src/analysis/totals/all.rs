//! The totals of all processes that have been read.

use super::sums::Sums;
use crate::analysis::device::Joined;
use crate::analysis::device::kernels::kernel_rows;
use crate::analysis::query::Query;
use crate::analysis::run_samples::Runs;
use crate::model::Problem;
use crate::model::ProcessInfo;
use foldhash::HashMap;
use gpu_annotate_trace::{Key, RowKind};
use std::collections::BTreeMap;
use std::path::Path;

/// A row's total time on each rank that has the row.
pub type RankTotals = BTreeMap<u64, u64>;

pub struct Totals {
    pub sums: Sums,
    pub processes: Vec<ProcessInfo>,
    pub rows_by_rank: HashMap<(Key<'static>, RowKind), RankTotals>,
    pub kernels_by_rank: HashMap<Key<'static>, RankTotals>,
    pub runs: Runs,
    pub problems: Vec<Problem>,
    omits_rank_totals: bool,
}

impl Totals {
    pub fn new(query: &Query) -> Self {
        Self {
            sums: Sums::new(query),
            processes: Vec::new(),
            rows_by_rank: HashMap::default(),
            kernels_by_rank: HashMap::default(),
            runs: Runs::default(),
            problems: Vec::new(),
            omits_rank_totals: query.omits_rank_totals,
        }
    }

    /// Adds one process.
    pub fn add(&mut self, path: &Path, info: ProcessInfo, mut sums: Sums, joined: &Joined) {
        if let Some(rank) = info.rank.filter(|_| !self.omits_rank_totals) {
            for row in sums.figures.report().rows {
                let totals = self.rows_by_rank.entry((row.key, row.kind));
                add_to_rank(totals.or_default(), rank, row.total);
            }
            for kernel in kernel_rows(joined) {
                let totals = self.kernels_by_rank.entry(kernel.key().to_static());
                add_to_rank(totals.or_default(), rank, kernel.total);
            }
        }
        if let Some(tally) = sums.tally.take() {
            self.runs.add(path, &info, tally);
        }
        self.sums.add(sums);
        self.processes.push(info);
    }
}

fn add_to_rank(totals: &mut RankTotals, rank: u64, time: u64) {
    let total = totals.entry(rank).or_default();
    *total = total.saturating_add(time);
}
