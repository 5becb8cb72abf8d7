//! Estimates how much a figure varies between runs from the calls within one run.
//!
//! Each function takes one run of each side, and returns the variance of the logarithm of one run's
//! figure. This is what makes a single slow call scatter instead of a slowdown.

use super::entry::Sample;
use statrs::statistics::Statistics;

/// The method of batch means. Each side has its mean, and the means of its consecutive batches.
pub fn of_batches(sides: [(f64, &[f64]); 2]) -> Option<f64> {
    if sides.iter().any(|(_, batches)| batches.len() < 2) {
        return None;
    }
    let [old, new] = sides.map(|(mean, batches)| {
        let scale = mean / batches.mean().max(1.0);
        Vec::from_iter(batches.iter().map(|batch| batch * scale))
    });
    let of_mean = |values: &[f64]| values.variance() / values.len() as f64;
    // In pairs, calls of many sizes that come in the same order on both sides are no scatter.
    let of_difference = match old.len() == new.len() {
        true => of_mean(&Vec::from_iter(new.iter().zip(&old).map(|(a, b)| a - b))),
        false => of_mean(&old) + of_mean(&new),
    };
    Some(of_difference / 2.0 / logarithmic_mean(sides[0].0, sides[1].0).powi(2))
}

/// The variance of the mean duration.
pub fn of_mean(runs: [&Sample; 2]) -> f64 {
    of_batches(runs.map(|run| (run.mean_ns, &run.stretches_ns[..])))
        .unwrap_or_else(|| of_deciles(runs))
}

/// The variance of the p99, whose confidence interval is four standard errors wide.
pub fn of_p99(runs: [&Sample; 2]) -> f64 {
    let width = |[low, high]: [f64; 2]| (high.max(1.0) / low.max(1.0)).ln();
    runs.map(|run| (width(run.p99_within_ns) / 4.0).powi(2))
        .mean()
}

/// The variance of the mean in a report of an earlier release, which has no batches.
fn of_deciles([old, new]: [&Sample; 2]) -> f64 {
    let scale = logarithmic_mean(old.mean_ns, new.mean_ns).powi(2);
    let of_both = |variance: fn(&Sample) -> f64| (variance(old) + variance(new)) / scale;
    let pairs = new.deciles_ns.iter().zip(old.deciles_ns);
    // Deciles move together, so all their pairs count as one observation.
    let paired = pairs.map(|(new, old)| (new.max(1.0) / old.max(1.0)).ln());
    let unpaired = of_both(|run| run.deciles_ns.variance() / run.calls);
    let of_longest =
        of_both(|run| ((run.p99_within_ns[1] - run.deciles_ns[8]) / run.calls).powi(2));
    (paired.variance().min(unpaired) + of_longest) / 2.0
}

/// Dividing the difference of two times by this gives the difference of their logarithms.
fn logarithmic_mean(a: f64, b: f64) -> f64 {
    let (a, b) = (a.max(1.0), b.max(1.0));
    if (a - b).abs() < 1.0 {
        a
    } else {
        (a - b) / (a / b).ln()
    }
}
