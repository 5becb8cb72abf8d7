//! Whether a row's calls have become slower, or only seem to.

use super::entry::Entry;
use super::figure::{Figure, Sample};
use super::permutation;
use super::significance::{Runs, Test};
use serde::Serialize;
use std::collections::BTreeMap;

pub const ENOUGH_RUNS: usize = 5;
/// How often the test of one row may be wrong.
const LEVEL_OF_ROW: f64 = 0.05;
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
    threshold: f64,
    paces: [Vec<f64>; 2],
    /// That of one test, at which all tests together are seldom wrong.
    strict_level: f64,
}

impl Rule {
    /// For judging these rows.
    pub fn new<'a>(
        threshold: f64,
        rows: impl Iterator<Item = [&'a Entry; 2]>,
        paces: [Vec<f64>; 2],
    ) -> Self {
        let all = rows.flat_map(|row| by_rank(row).into_values());
        let mut tests = Vec::new();
        for runs in all.filter(|[old, new]| has_enough([old, new])) {
            let figures = figures([&runs[0], &runs[1]]);
            tests.push((runs, figures));
        }
        Self {
            threshold,
            strict_level: permutation::level(&tests, threshold, &paces).min(LEVEL_OF_ROW),
            paces,
        }
    }

    /// What has moved comes with it, the most telling first.
    pub fn judge(&self, old: &Entry, new: &Entry) -> (Verdict, Vec<Moved>) {
        if let Some(verdict) = obstacle(old, new) {
            return (verdict, Vec::new());
        }
        let mut by_rank = by_rank([old, new]);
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
        // A correction for the rows would leave a few runs no power at all.
        let level = match has_enough(runs) {
            true => self.strict_level,
            false => LEVEL_OF_ROW / ranks as f64,
        };
        let order = [1 - slower, slower];
        let test = Test {
            threshold: self.threshold,
            paces: order.map(|side| &self.paces[side][..]),
        };
        let moved = |figure: Figure| {
            let has_moved = test.chance(figure, order.map(|side| runs[side])) < level;
            let ratio = figure.ratio(runs).filter(|_| has_moved)?;
            Some(Moved {
                figure,
                rank,
                ratio,
            })
        };
        figures(runs).into_iter().filter_map(moved).collect()
    }
}

/// A row's runs on each side, for each rank and for all together.
fn by_rank(row: [&Entry; 2]) -> BTreeMap<Option<u64>, [Vec<&Sample>; 2]> {
    let mut by_rank = BTreeMap::<_, [Vec<_>; 2]>::new();
    for (side, entry) in row.into_iter().enumerate() {
        for sample in entry.samples.iter().filter(|sample| sample.calls > 0.0) {
            by_rank.entry(sample.rank).or_default()[side].push(sample);
        }
    }
    by_rank
}

fn has_enough(runs: Runs<'_>) -> bool {
    runs.iter().all(|side| side.len() >= ENOUGH_RUNS)
}

/// Those that can be judged.
fn figures(runs: Runs<'_>) -> Vec<Figure> {
    let has_calls = runs.iter().all(|side| calls(side) >= FEWEST_CALLS);
    let counts = |figure: &Figure| has_calls && runs.iter().any(|side| is_large(*figure, side));
    [Figure::Mean, Figure::Device, Figure::P99]
        .into_iter()
        .filter(counts)
        .collect()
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
