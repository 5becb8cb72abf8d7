//! Pairs the rows of two sides, and judges them all together.

use super::change::{Change, Verdict};
use super::coverage::{self, BlindSpot};
use super::entry::Entry;
use super::figures::{self, Measurement};
use super::pace::Paces;
use super::pairs::{self, Pair, both};
use super::side::Side;
use super::significance::{self, Evidence};
use super::whole_run::{self, WholeRuns};
use crate::filters::NamePattern;
use crate::io::{BAD_INPUT, SLOWER, terminal};
use anyhow::{Result, bail};

/// Which rows are judged, and how large a change counts.
pub struct Criteria<'a> {
    /// The smallest change that counts, such as 0.1 for 10%.
    pub threshold: f64,
    /// The patterns of `--only`.
    pub only: &'a [String],
    /// The patterns of `--ignore`.
    pub ignore: &'a [String],
}

/// The result of `diff`.
pub struct Comparison<'a> {
    pub sides: [&'a Side; 2],
    /// The number of runs on each side.
    pub runs: [usize; 2],
    pub threshold: f64,
    /// The rows, with the largest change first.
    pub changes: Vec<Change<'a>>,
    /// The whole run, if the sides did the same work or the new one is slower even so.
    pub whole_run: Option<Change<'a>>,
    /// Why the gate cannot pass, whatever the rows say.
    pub blind_spots: Vec<BlindSpot>,
}

impl<'a> Comparison<'a> {
    /// Makes the rows of each side's whole run, which [`new`](Self::new) borrows.
    pub fn whole_run_rows(sides: [&Side; 2]) -> [Entry; 2] {
        sides.map(whole_run::row)
    }

    /// Compares the old side with the new. It fails if a pattern of `--only` matches nothing.
    pub fn new(
        sides: [&'a Side; 2],
        run_rows: &'a [Entry; 2],
        criteria: &Criteria<'_>,
    ) -> Result<Self> {
        let (threshold, runs) = (criteria.threshold, sides.map(Side::runs));
        let mut pairs = pairs::pairs(sides);
        let whole_runs = WholeRuns::new(sides, run_rows.each_ref(), &pairs);
        let paces = Paces::new(pairs.iter().filter_map(judgeable), threshold);

        let run_pair = run_rows.each_ref().map(Some);
        pairs.push(run_pair);
        let (mut pairs, ignored) = choose(pairs, criteria)?;
        let is_run = |pair: &Pair<'_>| pair[0].is_some_and(|row| std::ptr::eq(row, &run_rows[0]));
        let judges_run = pairs.last().is_some_and(is_run);
        pairs.truncate(pairs.len() - usize::from(judges_run));

        let of_row =
            |pair| judgeable(pair).map_or_else(Vec::new, |row| figures::measurements(row, &paces));
        let mut measurements: Vec<_> = pairs.iter().map(of_row).collect();
        let of_run = whole_runs.as_ref().filter(|_| judges_run);
        measurements.push(of_run.map_or_else(Vec::new, |runs| runs.measurements(&ignored)));
        let mut tested = test(measurements, threshold, runs[0].min(runs[1]));

        let of_run = tested.pop().filter(|series| !series.is_empty());
        let did_same_work = whole_runs.as_ref().is_some_and(|runs| runs.did_same_work);
        let whole_run = (of_run.map(|series| Change::judge(run_pair, &series, threshold)))
            .filter(|run| did_same_work || run.verdict == Verdict::Slower);
        let change = |(pair, series): (Pair<'a>, Vec<_>)| {
            let mut change = Change::judge(pair, &series, threshold);
            let hang = both(&pair)
                .zip(whole_runs.as_ref())
                .and_then(|(row, runs)| runs.hang(row, threshold));
            hang.into_iter().for_each(|ratio| change.add_hang(ratio));
            change
        };
        let mut changes: Vec<_> = pairs.into_iter().zip(tested).map(change).collect();
        changes.sort_by(|a, b| b.size().total_cmp(&a.size()));
        let blind_spots = coverage::blind_spots(sides, &changes);
        Ok(Self {
            sides,
            runs,
            threshold,
            changes,
            whole_run,
            blind_spots,
        })
    }

    /// The number of rows with such a verdict, without the whole run.
    pub fn count(&self, is_counted: impl Fn(Verdict) -> bool) -> usize {
        self.changes
            .iter()
            .filter(|change| is_counted(change.verdict))
            .count()
    }

    /// The exit status with `--fail-above`.
    pub fn status(&self) -> u8 {
        let mut all = self.changes.iter().chain(&self.whole_run);
        match all.any(|change| change.verdict == Verdict::Slower) {
            true => SLOWER,
            false if self.blind_spots.is_empty() => 0,
            false => BAD_INPUT,
        }
    }
}

fn judgeable<'a>(pair: &Pair<'a>) -> Option<[&'a Entry; 2]> {
    both(pair).filter(|row| Verdict::of_unjudgeable(*row).is_none())
}

/// Tests the series of all rows together, and returns them row by row with their evidence.
fn test(
    rows: Vec<Vec<Measurement<'_>>>,
    threshold: f64,
    runs: usize,
) -> Vec<Vec<(Measurement<'_>, Evidence)>> {
    let all: Vec<_> = rows.iter().flatten().map(|found| &found.series).collect();
    let mut evidence = significance::test(&all, threshold, runs).into_iter();
    let rows = rows.into_iter();
    rows.map(|row| row.into_iter().zip(evidence.by_ref()).collect())
        .collect()
}

/// Splits the rows into those that are judged, and those that `--only` and `--ignore` leave out.
fn choose<'a>(
    pairs: Vec<Pair<'a>>,
    criteria: &Criteria<'_>,
) -> Result<(Vec<Pair<'a>>, Vec<Pair<'a>>)> {
    let (only, unmatched) = patterns(criteria.only, &pairs);
    if let Some(text) = unmatched.first() {
        bail!("`--only {text}` matches no row; without it, `diff --all` lists them");
    }
    let (ignored, unmatched) = patterns(criteria.ignore, &pairs);
    for text in unmatched {
        terminal::say(format_args!("`--ignore {text}` matches no row"));
    }
    Ok(pairs.into_iter().partition(|pair| {
        let is_among = |all: &[NamePattern<'_>]| all.iter().any(|pattern| matches(pattern, pair));
        (only.is_empty() || is_among(&only)) && !is_among(&ignored)
    }))
}

/// Parses an option's patterns, and also returns the texts that match no row. A comma separates
/// patterns, unless the whole text matches a row.
fn patterns<'a>(texts: &'a [String], pairs: &[Pair<'_>]) -> (Vec<NamePattern<'a>>, Vec<&'a str>) {
    let matches_any = |text: &&str| {
        let pattern = NamePattern::new(text);
        pairs.iter().any(|pair| matches(&pattern, pair))
    };
    let parts = |text: &'a String| match matches_any(&text.as_str()) {
        true => vec![text.as_str()],
        false => text.split(',').map(str::trim).collect(),
    };
    let (found, unmatched): (Vec<_>, _) = texts.iter().flat_map(parts).partition(matches_any);
    (found.into_iter().map(NamePattern::new).collect(), unmatched)
}

fn matches(pattern: &NamePattern<'_>, pair: &Pair<'_>) -> bool {
    pair.iter()
        .flatten()
        .any(|row| pattern.closeness(&row.key()).is_some())
}
