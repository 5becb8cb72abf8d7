//! Pairs the rows of two sides, and judges each pair.

use super::change::Change;
use super::coverage::{self, BlindSpot};
use super::entry::Entry;
use super::pairs::{self, Pair};
use super::side::Side;
use super::significance;
use super::verdict::{self, Rule, Verdict};
use crate::filters::NamePattern;
use crate::io::terminal;
use anyhow::{Result, bail};

/// Which rows are judged, and how large a change counts.
pub struct Criteria<'a> {
    pub threshold: f64,
    pub only: &'a [String],
    pub ignore: &'a [String],
}

pub struct Comparison<'a> {
    pub sides: [&'a Side; 2],
    pub threshold: f64,
    /// Largest first.
    pub changes: Vec<Change<'a>>,
    /// Why the gate cannot pass, whatever the rows say.
    pub blind_spots: Vec<BlindSpot>,
}

impl<'a> Comparison<'a> {
    pub fn new(sides: [&'a Side; 2], arguments: &Criteria<'_>) -> Result<Self> {
        let mut pairs = pairs::pairs(sides);
        let runs: Vec<_> = twins(&pairs)
            .map(|row| row.map(verdict::whole_runs))
            .collect();
        let (only, unmatched) = patterns(arguments.only, &pairs);
        if let Some(text) = unmatched.first() {
            bail!("`--only {text}` matches no row; without it, `diff` lists them");
        }
        let (ignored, unmatched) = patterns(arguments.ignore, &pairs);
        for text in unmatched {
            terminal::say(format_args!("`--ignore {text}` matches no row"));
        }
        pairs.retain(|pair| {
            let is_among =
                |all: &[NamePattern<'_>]| all.iter().any(|pattern| matches(pattern, pair));
            (only.is_empty() || is_among(&only)) && !is_among(&ignored)
        });

        let threshold = arguments.threshold;
        let judged = twins(&pairs).filter(|[old, new]| verdict::obstacle(old, new).is_none());
        let rule = Rule::new(threshold, judged, significance::paces(&runs));
        let change = |rows: Pair<'a>| {
            let (verdict, moved) = match rows {
                [Some(old), Some(new)] => rule.judge(old, new),
                [Some(_), None] => (Verdict::Vanished, Vec::new()),
                [None, _] => (Verdict::New, Vec::new()),
            };
            Change {
                rows,
                verdict,
                moved,
            }
        };
        let mut changes: Vec<_> = pairs.into_iter().map(change).collect();
        changes.sort_by(|a, b| b.size().total_cmp(&a.size()));
        Ok(Self {
            sides,
            threshold,
            blind_spots: coverage::spots(sides, &changes),
            changes,
        })
    }

    pub fn count(&self, is_counted: impl Fn(Verdict) -> bool) -> usize {
        self.changes
            .iter()
            .filter(|change| is_counted(change.verdict))
            .count()
    }

    /// That of a gate.
    pub fn status(&self) -> u8 {
        if self.count(|verdict| verdict == Verdict::Slower) > 0 {
            crate::io::SLOWER
        } else if self.blind_spots.is_empty() {
            0
        } else {
            crate::io::BAD_INPUT
        }
    }
}

/// The rows that both sides have.
fn twins<'a>(pairs: &[Pair<'a>]) -> impl Iterator<Item = [&'a Entry; 2]> {
    pairs
        .iter()
        .filter_map(|[old, new]| Some([(*old)?, (*new)?]))
}

/// Also gives the texts that match nothing. A comma parts patterns, unless it is part of a name.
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
