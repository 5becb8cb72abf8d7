//! Whether a row's calls have become slower, or only seem to.

use super::entry::Entry;
use super::significance::{Figure, Runs, Sample, Test};
use serde::Serialize;
use std::collections::BTreeMap;

pub const ENOUGH_RUNS: usize = 5;
/// How often the tests of all rows together may be wrong, and that of one row.
const LEVEL_OF_GATE: f64 = 0.02;
const LEVEL_WITH_FEW_RUNS: f64 = 0.05;
const FEWEST_CALLS: f64 = 5.0;
const LEAST_TOTAL_NS: f64 = 1e6;
/// Below this, reading the clock is much of a call.
const LEAST_CALL_NS: f64 = 1e3;
pub const REQUIREMENT: &str = "one needs 5 calls of 1 µs or more on each side, and 1 ms in all";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Slower,
    Faster,
    Same,
    /// It has changed by more than the threshold, but scatter explains that.
    Noisy,
    TooFew,
    TooSmall,
    New,
    Vanished,
}

impl Verdict {
    pub fn is_judged(self) -> bool {
        matches!(self, Self::Slower | Self::Faster | Self::Same | Self::Noisy)
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Slower => "slower",
            Self::Faster => "faster",
            Self::Same => "same",
            Self::Noisy => "noisy",
            Self::TooFew => "too few",
            Self::TooSmall => "too small",
            Self::New => "new",
            Self::Vanished => "vanished",
        }
    }
}

/// A figure that has moved by more than the threshold and the scatter.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Moved {
    pub figure: Figure,
    /// Without one, on all together.
    pub rank: Option<u64>,
    /// New over old.
    pub ratio: f64,
}

pub struct Rule {
    pub threshold: f64,
    /// How many rows it is to judge.
    pub rows: usize,
    pub paces: [Vec<f64>; 2],
}

impl Rule {
    /// What has moved comes with it, the most telling first.
    pub fn judge(&self, old: &Entry, new: &Entry) -> (Verdict, Vec<Moved>) {
        if let Some(verdict) = obstacle(old, new) {
            return (verdict, Vec::new());
        }
        let mut by_rank = BTreeMap::<_, [Vec<&Sample>; 2]>::new();
        for (side, entry) in [old, new].into_iter().enumerate() {
            for sample in entry.samples.iter().filter(|sample| sample.calls > 0.0) {
                by_rank.entry(sample.rank).or_default()[side].push(sample);
            }
        }
        let [old, new] = by_rank.remove(&None).unwrap_or_default();
        let mut moved = Vec::new();
        for (rank, [old, new]) in &by_rank {
            moved.extend(self.moved([old, new], 1, *rank, by_rank.len()).first());
        }
        moved.sort_by(|a: &Moved, b| b.ratio.total_cmp(&a.ratio));
        // What all ranks have in common is no one rank's doing.
        let place = if moved.len() == by_rank.len() {
            0
        } else {
            moved.len()
        };
        moved.splice(place..place, self.moved([&old, &new], 1, None, 1));
        if !moved.is_empty() {
            return (Verdict::Slower, moved);
        }

        let ratios = [Figure::Mean, Figure::Device].map(|figure| figure.ratio([&old, &new]));
        let mut ratios = ratios.into_iter().flatten();
        let has_changed = ratios.any(|ratio| ratio.max(1.0 / ratio) > 1.0 + self.threshold);
        match self.moved([&old, &new], 0, None, 1) {
            fallen if !fallen.is_empty() => (Verdict::Faster, fallen),
            _ if has_changed => (Verdict::Noisy, moved),
            _ => (Verdict::Same, moved),
        }
    }

    /// The figures that are higher on the side `slower`, for one of so many ranks.
    fn moved(&self, runs: Runs<'_>, slower: usize, rank: Option<u64>, ranks: usize) -> Vec<Moved> {
        // Bonferroni's correction for the rows would leave a few runs no power at all.
        let level = match runs.iter().all(|side| side.len() >= ENOUGH_RUNS) {
            true => LEVEL_OF_GATE / self.rows as f64,
            false => LEVEL_WITH_FEW_RUNS,
        };
        let order = [1 - slower, slower];
        let test = Test {
            threshold: self.threshold,
            level: level / ranks as f64,
            paces: order.map(|side| &self.paces[side][..]),
        };
        let has_calls = runs.iter().all(|side| calls(side) >= FEWEST_CALLS);
        let moved = |figure: Figure| {
            let counts = has_calls && runs.iter().any(|side| is_large(figure, side));
            let has_moved = counts && test.has_risen(figure, order.map(|side| runs[side]));
            let ratio = figure.ratio(runs).filter(|_| has_moved)?;
            Some(Moved {
                figure,
                rank,
                ratio,
            })
        };
        let figures = [Figure::Mean, Figure::Device, Figure::P99];
        figures.into_iter().filter_map(moved).collect()
    }
}

fn calls(runs: &[&Sample]) -> f64 {
    runs.iter().map(|run| run.calls).sum()
}

fn is_large(figure: Figure, runs: &[&Sample]) -> bool {
    let of_call = |run: &Sample| match figure {
        Figure::Device => run.device_mean_ns,
        _ => run.mean_ns,
    };
    let total: f64 = runs.iter().map(|run| run.calls * of_call(run)).sum();
    total >= LEAST_TOTAL_NS && total / calls(runs) >= LEAST_CALL_NS
}

/// Why these cannot be judged, if so.
pub fn obstacle(old: &Entry, new: &Entry) -> Option<Verdict> {
    let [old, new] = [old, new].map(whole_runs);
    let has_large = |figure| is_large(figure, &old) || is_large(figure, &new);
    if calls(&old).min(calls(&new)) < FEWEST_CALLS {
        Some(Verdict::TooFew)
    } else {
        (!has_large(Figure::Mean) && !has_large(Figure::Device)).then_some(Verdict::TooSmall)
    }
}

pub fn whole_runs(entry: &Entry) -> Vec<&Sample> {
    entry
        .samples
        .iter()
        .filter(|sample| sample.rank.is_none())
        .collect()
}
