//! How a row's time differs between ranks.

use crate::analysis::query::{By, Query};
use crate::analysis::totals::{RankTotals, Totals};
use gpu_annotate_trace::{KernelRow, Row, RowKind};
use serde::Serialize;
use std::collections::BTreeSet;

/// The spread of a row's total across ranks. A rank that lacks the row has a total of 0.
#[derive(Clone, Copy, Serialize)]
pub struct Spread {
    pub min_ns: u64,
    pub mean_ns: u64,
    pub max_ns: u64,
    pub slowest: u64,
    /// How many ranks have the row.
    pub count: usize,
}

pub struct Ranks<'a> {
    totals: &'a Totals,
    pub count: usize,
    /// There are several ranks, and `--by` has not split the rows between them.
    pub have_spread: bool,
}

impl<'a> Ranks<'a> {
    pub fn new(totals: &'a Totals, query: &Query) -> Self {
        let ranks = totals.processes.iter().filter_map(|process| process.rank);
        let count = ranks.collect::<BTreeSet<_>>().len();
        let are_apart = query
            .by
            .iter()
            .any(|by| matches!(by, By::Rank | By::Thread));
        Self {
            totals,
            count,
            have_spread: count > 1 && !are_apart,
        }
    }

    pub fn of_row(&self, row: &Row) -> Option<Spread> {
        if row.kind == RowKind::Mark {
            return None;
        }
        self.spread(self.totals.rows_by_rank.get(&(row.key.clone(), row.kind))?)
    }

    pub fn of_kernel(&self, kernel: &KernelRow) -> Option<Spread> {
        self.spread(self.totals.kernels_by_rank.get(&kernel.key().to_static())?)
    }

    fn spread(&self, by_rank: &RankTotals) -> Option<Spread> {
        let (slowest, max) = by_rank.iter().rev().max_by_key(|(_, total)| **total)?;
        let is_on_all = by_rank.len() == self.count;
        let sum: u128 = by_rank.values().copied().map(u128::from).sum();
        self.have_spread.then_some(Spread {
            min_ns: if is_on_all {
                *by_rank.values().min()?
            } else {
                0
            },
            mean_ns: (sum / self.count as u128) as u64,
            max_ns: *max,
            slowest: *slowest,
            count: by_rank.len(),
        })
    }
}
