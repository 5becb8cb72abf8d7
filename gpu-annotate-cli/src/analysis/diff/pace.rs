//! How fast the machine was in each run, going by the median row.
//!
//! On a shared machine, all rows of a run are slow together. Taking that out, which is known as median
//! normalisation, shows a change in one row that would otherwise drown in the runs' scatter.

use super::entry::{Entry, Sample, runs_by_rank};
use statrs::statistics::{Data, OrderStatistics, Statistics};
use std::collections::BTreeMap;

/// With fewer rows, the median row says little about the machine.
const FEWEST_ROWS: usize = 3;

/// For each side and run number, the logarithm of the median row's time over its usual time.
#[derive(Default)]
pub struct Paces([BTreeMap<usize, f64>; 2]);

impl Paces {
    /// Finds the paces from the ranges that both sides have. There are none if the median row is faster
    /// by more than the threshold, since an unchanged row would then look slow beside it.
    pub fn new<'a>(rows: impl Iterator<Item = [&'a Entry; 2]>, threshold: f64) -> Self {
        let mut deviations = [BTreeMap::<usize, Vec<f64>>::new(), BTreeMap::new()];
        for row in rows.filter(|[old, _]| !old.is_on_device) {
            // Each rank counts as a row, as do all ranks together.
            for sides in runs_by_rank(row).values() {
                let usual = sides
                    .iter()
                    .flatten()
                    .map(|run| trimmed_mean(run).ln())
                    .mean();
                for (runs, deviations) in sides.iter().zip(&mut deviations) {
                    for (index, run) in runs.iter().enumerate() {
                        deviations
                            .entry(run.run.unwrap_or(index))
                            .or_default()
                            .push(trimmed_mean(run).ln() - usual);
                    }
                }
            }
        }
        let paces: [BTreeMap<_, _>; 2] = deviations.map(|side| {
            let runs = side
                .into_iter()
                .filter(|(_, rows)| rows.len() >= FEWEST_ROWS);
            runs.map(|(run, rows)| (run, Data::new(rows).median()))
                .collect()
        });
        let fall = paces[0].values().mean() - paces[1].values().mean();
        if fall <= threshold.ln_1p() {
            Self(paces)
        } else {
            Self::default()
        }
    }

    /// The pace of each of a row's runs, unless some are unknown.
    pub fn of(&self, runs: &[Vec<&Sample>; 2]) -> Option<[Vec<f64>; 2]> {
        let [old, new] = [0, 1].map(|side| {
            let runs = runs[side].iter().enumerate();
            runs.map(|(index, run)| self.0[side].get(&run.run.unwrap_or(index)).copied())
                .collect::<Option<Vec<_>>>()
        });
        Some([old?, new?])
    }
}

/// The mean host time of the quicker 70% of a run's calls, which a busy machine disturbs least.
pub fn trimmed_mean(run: &Sample) -> f64 {
    run.host().deciles_ns[..7].mean().max(1.0)
}
