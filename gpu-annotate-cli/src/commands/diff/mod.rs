//! `gpu-annotate diff`: what changed between two runs, and whether that fails a gate.

mod arguments;
mod blind;
mod entry;
mod output;
mod pairs;
mod permutation;
mod scatter;
mod side;
mod significance;
mod verdict;

pub use arguments::DiffArguments;

use crate::filters::NamePattern;
use crate::io::terminal;
use anyhow::{Result, bail};
use entry::Entry;
use pairs::Pair;
use side::Side;
use std::process::ExitCode;
use verdict::{Moved, Rule, Verdict};

/// What counts as a change when no `--fail-above` says.
const USUAL_THRESHOLD: f64 = 0.1;

/// A row of either run, with its twin in the other.
struct Change<'a> {
    rows: Pair<'a>,
    verdict: Verdict,
    moved: Vec<Moved>,
}

struct Comparison<'a> {
    sides: [&'a Side; 2],
    threshold: f64,
    /// Largest first.
    changes: Vec<Change<'a>>,
    /// Why the gate cannot pass, whatever the rows say.
    blind_spots: Vec<String>,
}

pub fn main(arguments: &DiffArguments) -> Result<ExitCode> {
    let Some([old, new]) = side::load_both(arguments)? else {
        return Ok(ExitCode::from(crate::io::BAD_INPUT));
    };
    let comparison = Comparison::new([&old, &new], arguments)?;
    comparison.print(arguments.format)?;
    Ok(arguments
        .fail_above
        .map_or(0, |_| comparison.status())
        .into())
}

impl<'a> Comparison<'a> {
    fn new(sides: [&'a Side; 2], arguments: &DiffArguments) -> Result<Self> {
        let mut pairs = pairs::pairs(sides);
        let runs: Vec<_> = twins(&pairs)
            .map(|row| row.map(verdict::whole_runs))
            .collect();
        let (only, unmatched) = patterns(&arguments.only, &pairs);
        if let Some(text) = unmatched.first() {
            bail!("`--only {text}` matches no row; without it, `diff` lists them");
        }
        let (ignored, unmatched) = patterns(&arguments.ignore, &pairs);
        for text in unmatched {
            terminal::say(format_args!("`--ignore {text}` matches no row"));
        }
        pairs.retain(|pair| {
            let is_among =
                |all: &[NamePattern<'_>]| all.iter().any(|pattern| matches(pattern, pair));
            (only.is_empty() || is_among(&only)) && !is_among(&ignored)
        });

        let threshold = arguments.fail_above.unwrap_or(USUAL_THRESHOLD);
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
            blind_spots: blind::spots(sides, &changes),
            changes,
        })
    }

    fn count(&self, is_counted: impl Fn(Verdict) -> bool) -> usize {
        self.changes
            .iter()
            .filter(|change| is_counted(change.verdict))
            .count()
    }

    /// That of a gate.
    fn status(&self) -> u8 {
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

impl Change<'_> {
    fn entry(&self) -> &Entry {
        self.rows[1].or(self.rows[0]).expect("a change has a side")
    }

    fn growth(&self, figure: fn(&Entry) -> f64) -> f64 {
        self.rows[1].map_or(0.0, figure) - self.rows[0].map_or(0.0, figure)
    }

    fn size(&self) -> f64 {
        let on_host = self.growth(|entry| entry.total_ns);
        let on_device = self.growth(|entry| entry.device_ns);
        on_host.abs().max(on_device.abs())
    }
}
