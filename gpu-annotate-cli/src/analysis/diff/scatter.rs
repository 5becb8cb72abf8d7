//! How much a figure may differ between runs, going by one run's calls: the method of batch means.

use super::figure::{Figure, Sample};
use statrs::statistics::Statistics;

/// That of the logarithm of one run's figure.
#[derive(Clone, Copy)]
pub struct Scatter {
    pub variance: f64,
    /// Its degrees of freedom.
    pub freedom: f64,
}

impl Scatter {
    /// From a sum of squared deviations.
    pub fn of(squares: f64, freedom: f64) -> Self {
        let variance = squares.max(0.0) / freedom.max(1.0);
        Self { variance, freedom }
    }

    pub fn within(figure: Figure, old: &Sample, new: &Sample) -> Option<Self> {
        let [before, after] = [old, new].map(|run| match figure {
            Figure::Device => &run.work_stretches_ns[..],
            _ => &run.stretches_ns[..],
        });
        let fewer = before.len().min(after.len());
        if fewer < 2 {
            return (figure == Figure::Mean).then(|| Self::from_deciles(old, new));
        }
        let of_mean = |values: &[f64]| values.variance() / values.len() as f64;
        // In pairs, calls of many sizes that come in the same order are no scatter.
        let differences: Vec<_> = after.iter().zip(before).map(|(a, b)| a - b).collect();
        let of_difference = match before.len() == after.len() {
            true => of_mean(&differences),
            false => of_mean(before) + of_mean(after),
        };
        Some(Self {
            variance: of_difference / (2.0 * before.mean() * after.mean()).max(1.0),
            freedom: fewer as f64 - 1.0,
        })
    }

    /// For an earlier version's report. Deciles move together, so their pairs count as one.
    fn from_deciles(old: &Sample, new: &Sample) -> Self {
        let means = (old.mean_ns * new.mean_ns).max(1.0);
        let of_both = |variance: fn(&Sample) -> f64| (variance(old) + variance(new)) / means;
        let pairs = new.deciles_ns.iter().zip(old.deciles_ns);
        let paired = pairs.map(|(new, old)| (new.max(1.0) / old.max(1.0)).ln());
        let apart = of_both(|run| run.deciles_ns.variance() / run.calls);
        let of_longest =
            of_both(|run| ((run.p99_within_ns[1] - run.deciles_ns[8]) / run.calls).powi(2));
        Self {
            variance: (paired.variance().min(apart) + of_longest) / 2.0,
            freedom: 8.0,
        }
    }
}
