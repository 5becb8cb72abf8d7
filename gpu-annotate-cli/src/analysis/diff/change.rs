//! One row of a comparison, and its verdict.

use super::entry::Entry;
use super::figures::{self, Figure, Measurement, Subset};
use super::pairs::Pair;
use super::significance::Evidence;

/// Decides whether a tested series counts towards a verdict.
type Filter<'f> = dyn Fn(&Measurement<'_>, Evidence) -> bool + 'f;

/// What the gate says of a row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Slower,
    Faster,
    Same,
    /// The row has changed by more than the threshold, but scatter may explain that.
    Noisy,
    TooFew,
    TooSmall,
    New,
    Vanished,
}

impl Verdict {
    /// Why a row that both sides have cannot be judged, if it cannot.
    pub fn of_unjudgeable(row: [&Entry; 2]) -> Option<Self> {
        match figures::has_too_few_calls(row) {
            true => Some(Self::TooFew),
            false => figures::is_too_small(row).then_some(Self::TooSmall),
        }
    }

    pub fn is_judged(self) -> bool {
        matches!(self, Self::Slower | Self::Faster | Self::Same | Self::Noisy)
    }

    /// The verdict as the table and the JSON have it.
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

/// A figure that has moved by more than the threshold.
#[derive(Clone, Copy, Debug)]
pub struct Moved<'a> {
    pub figure: Figure,
    pub subset: Subset<'a>,
    /// The new value over the old.
    pub ratio: f64,
}

/// A row of either side, with its counterpart on the other.
pub struct Change<'a> {
    pub rows: Pair<'a>,
    pub verdict: Verdict,
    /// The reasons for the verdicts `Slower`, `Faster` and `Noisy`, the most telling first.
    pub moved: Vec<Moved<'a>>,
}

impl<'a> Change<'a> {
    /// Gives a row its verdict from its tested series.
    pub fn judge(rows: Pair<'a>, tested: &[(Measurement<'a>, Evidence)], threshold: f64) -> Self {
        let unjudged = match rows {
            [Some(old), Some(new)] => {
                Verdict::of_unjudgeable([old, new]).filter(|_| tested.is_empty())
            }
            [Some(_), None] => Some(Verdict::Vanished),
            [None, _] => Some(Verdict::New),
        };
        let is_significant = |_: &Measurement<'_>, evidence: Evidence| evidence.is_significant;
        // Some rank or member is always off by chance, and so is a p99.
        let is_doubtful =
            |found: &Measurement<'_>, evidence: Evidence| match (found.subset, found.figure) {
                (Subset::All, Figure::P99) => evidence.is_suspicious(1),
                (Subset::All, _) => true,
                _ => evidence.is_suspicious(tested.len()),
            };
        // The figures that have moved in one direction. Only the whole row can become faster.
        let moved = |sign: f64, counts: &Filter<'_>| {
            let has_moved = |(found, evidence): &&(Measurement<'a>, Evidence)| {
                let rises = [found.series.rise(), found.rise, found.paid_rise];
                counts(found, *evidence)
                    && (sign > 0.0 || found.subset == Subset::All)
                    && rises.iter().all(|rise| sign * rise > threshold.ln_1p())
            };
            let mut moved: Vec<_> = (tested.iter().filter(has_moved))
                .map(|(found, _)| Moved {
                    figure: found.figure,
                    subset: found.subset,
                    ratio: found.rise.exp(),
                })
                .collect();
            moved.dedup_by_key(|moved| (moved.figure, moved.subset));
            moved
        };
        let candidates: [(_, _, &Filter<'_>); 4] = [
            (Verdict::Slower, 1.0, &is_significant),
            (Verdict::Faster, -1.0, &is_significant),
            (Verdict::Noisy, 1.0, &is_doubtful),
            (Verdict::Noisy, -1.0, &is_doubtful),
        ];
        let mut candidates = candidates
            .into_iter()
            .map(|(verdict, sign, counts)| (verdict, moved(sign, counts)));
        let found = candidates.find(|(_, moved)| !moved.is_empty());
        let (verdict, moved) = found.unwrap_or((unjudged.unwrap_or(Verdict::Same), Vec::new()));
        Self {
            rows,
            verdict,
            moved: most_telling_first(moved, threshold),
        }
    }

    /// Makes the row slower because one of its calls hung, for `ratio` times the old side's longest.
    pub fn add_hang(&mut self, ratio: f64) {
        if self.verdict != Verdict::Slower {
            self.moved.clear();
        }
        self.verdict = Verdict::Slower;
        self.moved.insert(
            0,
            Moved {
                figure: Figure::Open,
                subset: Subset::All,
                ratio,
            },
        );
    }

    /// The row of the new side, or else of the old.
    pub fn entry(&self) -> &'a Entry {
        self.rows[1].or(self.rows[0]).expect("a change has a side")
    }

    /// A figure's new value less its old one. A missing row counts as 0.
    pub fn growth(&self, figure: fn(&Entry) -> f64) -> f64 {
        self.rows[1].map_or(0.0, figure) - self.rows[0].map_or(0.0, figure)
    }

    /// How much the row's total time has changed, on the host or on the device.
    pub fn size(&self) -> f64 {
        let on_host = self.growth(|entry| entry.total_ns);
        let on_device = self.growth(|entry| entry.device_ns);
        on_host.abs().max(on_device.abs())
    }
}

/// Keeps one figure of each subset, and sorts the subsets by their change. They come before the whole
/// row only if the first stands out from it, since what all have in common is no one subset's doing.
fn most_telling_first(moved: Vec<Moved<'_>>, threshold: f64) -> Vec<Moved<'_>> {
    let (whole, mut subsets): (Vec<_>, Vec<_>) = moved
        .into_iter()
        .partition(|moved| moved.subset == Subset::All);
    subsets.dedup_by_key(|moved| moved.subset);
    subsets.sort_by(|a, b| b.ratio.total_cmp(&a.ratio));
    let stands_out = |first: &Moved<'_>| {
        let of_all = whole.iter().find(|all| all.figure == first.figure);
        of_all.is_none_or(|all| first.ratio > all.ratio * (1.0 + threshold))
    };
    match subsets.first().is_some_and(stands_out) {
        true => [subsets, whole].concat(),
        false => [whole, subsets].concat(),
    }
}
