//! What each row did in each of several runs of a program, each of which is a file.
//!
//! A whole run can be slow, for its neighbours on the machine or for where its memory lies. Its calls
//! then agree on a change that the next run does not show.

use foldhash::HashMap;
use gpu_annotate_trace::{Durations, Figures, KernelRow, Key, Row, RowKind};
use std::collections::BTreeSet;
use std::hash::Hash;

/// A row's calls in one run say too little if they are fewer.
pub const FEWEST_CALLS: u64 = 5;

/// Only so many of a row's latest runs are kept.
const MOST_RUNS: usize = 25;

/// The durations that 10%, 20% .. 90% of the calls stay within.
pub type Deciles = [u64; 9];

pub fn deciles(durations: &Durations) -> Deciles {
    std::array::from_fn(|index| durations.quantile((index + 1) as f64 / 10.0))
}

/// When each run began, and a row's deciles in it. The earliest is first.
type OfRow = Vec<(u64, Deciles)>;

#[derive(Default)]
pub struct Runs {
    /// Those of the first file.
    ranks: Option<BTreeSet<u64>>,
    /// Files with different ranks are parts of one run, of which the slowest matters too.
    are_parts: bool,
    rows: HashMap<(Key<'static>, RowKind), OfRow>,
    kernels: HashMap<String, OfRow>,
}

impl Runs {
    pub fn add(&mut self, began: u64, ranks: BTreeSet<u64>, figures: &Figures) {
        self.are_parts |= ranks != *self.ranks.get_or_insert_with(|| ranks.clone());
        if self.are_parts {
            return;
        }
        let report = figures.report();
        for row in report.rows {
            add_run(&mut self.rows, (row.key, row.kind), began, &row.durations);
        }
        for kernel in report.kernels {
            add_run(&mut self.kernels, kernel.name, began, &kernel.durations);
        }
    }

    /// Empty unless there are several runs.
    pub fn of_row(&self, row: &Row) -> Vec<Deciles> {
        self.if_several(self.rows.get(&(row.key.clone(), row.kind)))
    }

    pub fn of_kernel(&self, kernel: &KernelRow) -> Vec<Deciles> {
        self.if_several(self.kernels.get(&kernel.name))
    }

    fn if_several(&self, runs: Option<&OfRow>) -> Vec<Deciles> {
        match runs {
            Some(runs) if runs.len() > 1 && !self.are_parts => {
                runs.iter().map(|(_, deciles)| *deciles).collect()
            }
            _ => Vec::new(),
        }
    }
}

fn add_run<K: Hash + Eq>(all: &mut HashMap<K, OfRow>, key: K, began: u64, durations: &Durations) {
    if durations.count() < FEWEST_CALLS {
        return;
    }
    let (runs, run) = (all.entry(key).or_default(), (began, deciles(durations)));
    runs.insert(runs.partition_point(|earlier| *earlier < run), run);
    // A copy of a file is no further run, and would put all later pairs out of step.
    runs.dedup_by_key(|(began, _)| *began);
    if runs.len() > MOST_RUNS {
        runs.remove(0);
    }
}
