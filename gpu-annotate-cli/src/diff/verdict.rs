//! Whether a row's calls have become slower, or only seem to.
//!
//! A busy machine lengthens some calls, which moves means and tails. Slower code lengthens the quick
//! calls too, and all by about as much. So the lower seven deciles are compared one by one, and
//! must agree.
//!
//! A machine can also be slow for a whole run, though mostly for the next one too. So several runs are
//! compared in pairs, in the order in which they began, and the middle pair counts.

use super::side::Entry;
use std::fmt;

const FEWEST_CALLS: f64 = crate::read::FEWEST_CALLS as f64;
/// With fewer calls than this, deciles share calls and agree by chance.
const MANY_CALLS: f64 = 20.0;
const DECILES: usize = 7;
const LEAST_TOTAL_NS: f64 = 1e6;
/// Below this, reading the clock is much of a call.
const LEAST_CALL_NS: f64 = 1e3;
pub const REQUIREMENT: &str = "one needs steady times, 5 calls of 1 µs or more, and 1 ms in all";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Slower,
    DeviceSlower,
    Faster,
    Same,
    /// Some calls have changed and others have not.
    Noisy,
    TooFew,
    TooSmall,
    New,
    Vanished,
}

impl Verdict {
    pub fn fails(self) -> bool {
        matches!(self, Self::Slower | Self::DeviceSlower)
    }

    /// The row is in both runs, and could not be judged.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Noisy | Self::TooFew | Self::TooSmall)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Slower => "slower",
            Self::DeviceSlower => "device slower",
            Self::Faster => "faster",
            Self::Same => "same",
            Self::Noisy => "noisy",
            Self::TooFew => "too few",
            Self::TooSmall => "too small",
            Self::New => "new",
            Self::Vanished => "vanished",
        })
    }
}

pub fn judge(old: &Entry, new: &Entry, threshold: f64) -> Verdict {
    if old.calls.min(new.calls) < FEWEST_CALLS {
        return Verdict::TooFew;
    }
    if is_small(old) && is_small(new) {
        return Verdict::TooSmall;
    }
    let is_within = |ratio: f64| ratio.max(1.0 / ratio) <= 1.0 + threshold;
    if is_longer(new, old, threshold) {
        Verdict::Slower
    } else if is_longer(old, new, threshold) {
        Verdict::Faster
    } else if is_within(mean(new) / mean(old)) && is_within(ratios(new, old)[DECILES / 2]) {
        Verdict::Same
    } else {
        Verdict::Noisy
    }
}

/// How much longer a call takes in the new run.
pub fn typical_ratio(old: &Entry, new: &Entry) -> Option<f64> {
    (old.total_ns > 0.0 && new.total_ns > 0.0).then(|| ratios(new, old)[DECILES / 2])
}

pub fn has_more_device_time(old: &Entry, new: &Entry, threshold: f64) -> bool {
    old.calls.min(new.calls) >= FEWEST_CALLS
        && new.device_ns >= LEAST_TOTAL_NS
        && old.device_ns > 0.0
        && new.device_ns / new.calls > (1.0 + threshold) * old.device_ns / old.calls
}

fn is_small(entry: &Entry) -> bool {
    let median = entry.deciles_ns.map_or(mean(entry), |deciles| deciles[4]);
    entry.total_ns < LEAST_TOTAL_NS || median < LEAST_CALL_NS
}

fn mean(entry: &Entry) -> f64 {
    (entry.total_ns / entry.calls.max(1.0)).max(1.0)
}

/// Each of the lower deciles of one row over the same of the other, in ascending order.
fn ratios(over: &Entry, under: &Entry) -> [f64; DECILES] {
    let pairs = pairs_of_runs(over, under);
    if pairs.is_empty() {
        return [mean(over) / mean(under); DECILES];
    }
    let mut ratios = std::array::from_fn(|index| {
        let ratio = |(over, under): &Pair| over[index].max(1.0) / under[index].max(1.0);
        let mut of_pairs: Vec<_> = pairs.iter().map(ratio).collect();
        of_pairs.sort_by(f64::total_cmp);
        // Of two in the middle the lower, so that more than half must agree.
        of_pairs[(of_pairs.len() - 1) / 2]
    });
    ratios.sort_by(f64::total_cmp);
    ratios
}

type Pair<'a> = (&'a [f64; 9], &'a [f64; 9]);

/// The side with fewer runs starts again. Without runs, all calls of a side count as one.
fn pairs_of_runs<'a>(over: &'a Entry, under: &'a Entry) -> Vec<Pair<'a>> {
    let [over, under] = [over, under].map(|entry| match &entry.runs_deciles_ns[..] {
        [] => entry.deciles_ns.as_slice(),
        runs => runs,
    });
    let pairs = over.iter().cycle().zip(under.iter().cycle());
    pairs.take(over.len().max(under.len())).collect()
}

fn is_longer(longer: &Entry, shorter: &Entry, threshold: f64) -> bool {
    let ratios = ratios(longer, shorter);
    let calls = longer.calls.min(shorter.calls);
    // Where calls are of several sizes, a decile between two of them jumps by chance.
    let outliers = usize::from(calls >= MANY_CALLS);
    let [least, middle, most] =
        [outliers, DECILES / 2, DECILES - 1 - outliers].map(|at| ratios[at]);
    let caution = (MANY_CALLS / calls).max(1.0).sqrt();
    let disagreement = (most / least).powf(caution);
    middle > 1.0 + threshold && least > 1.0 + threshold / 2.0 && middle > disagreement
}
