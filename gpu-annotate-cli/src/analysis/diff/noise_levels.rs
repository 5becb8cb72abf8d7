//! Estimates which levels of noise the series of one kind have, and which of them one series has.
//!
//! Rows differ widely in how much they vary between runs, and a few runs can make a noisy row look
//! steady. So the prior of a series' variance is a mixture of fixed levels, each a scaled inverse
//! chi-squared distribution. Their shares are fitted to all series by expectation maximisation.

use std::array;

/// Each level has twice the variance of the one before.
const LEVELS: usize = 15;
/// The variance of the lowest level, as a multiple of the variance that is assumed for a series.
const LOWEST_LEVEL: f64 = 1.0 / 64.0;
/// The degrees of freedom of each level's distribution. Neighbouring levels overlap.
pub const DEGREES_OF_LEVEL: f64 = 20.0;
/// The fit spreads this many imagined series evenly over the levels, so that none is ever ruled out.
const IMAGINED_SERIES: f64 = 2.0;
const ITERATIONS: usize = 12;

type PerLevel = [f64; LEVELS];

/// A series' variance between runs, as a multiple of its assumed variance.
#[derive(Clone, Copy)]
pub struct Variance {
    pub relative: f64,
    pub degrees: f64,
}

/// The share of the series that have each level of noise.
pub struct NoiseLevels(PerLevel);

impl NoiseLevels {
    pub fn fit(variances: impl Iterator<Item = Variance>) -> Self {
        let likelihoods = Vec::from_iter(variances.map(likelihoods));
        let imagined = [IMAGINED_SERIES / LEVELS as f64; LEVELS];
        let mut levels = Self(normalized(imagined));
        for _ in 0..ITERATIONS {
            let mut counts = imagined;
            for likelihoods in &likelihoods {
                let posterior = levels.posterior(likelihoods);
                counts = array::from_fn(|level| counts[level] + posterior[level]);
            }
            levels = Self(normalized(counts));
        }
        levels
    }

    /// For each level, the probability that a series has it, and the series' relative variance pooled
    /// with the level's.
    pub fn of(&self, variance: Variance) -> impl Iterator<Item = (f64, f64)> {
        let probabilities = self.posterior(&likelihoods(variance));
        (probabilities.into_iter()).zip(variances_of_levels().map(|level| pooled(variance, level)))
    }

    fn posterior(&self, likelihoods: &PerLevel) -> PerLevel {
        normalized(array::from_fn(|level| self.0[level] * likelihoods[level]))
    }
}

fn variances_of_levels() -> PerLevel {
    array::from_fn(|index| LOWEST_LEVEL * f64::from(1 << index))
}

fn pooled(Variance { relative, degrees }: Variance, level: f64) -> f64 {
    (degrees * relative + DEGREES_OF_LEVEL * level) / (degrees + DEGREES_OF_LEVEL)
}

/// How likely each level makes this variance, up to a common factor. The density is that of F.
fn likelihoods(variance: Variance) -> PerLevel {
    let logarithms = variances_of_levels().map(|level| {
        let degrees = variance.degrees + DEGREES_OF_LEVEL;
        (DEGREES_OF_LEVEL * level.ln() - degrees * pooled(variance, level).ln()) / 2.0
    });
    let highest = logarithms.into_iter().fold(f64::MIN, f64::max);
    logarithms.map(|logarithm| (logarithm - highest).exp())
}

fn normalized(weights: PerLevel) -> PerLevel {
    let total: f64 = weights.iter().sum();
    weights.map(|weight| weight / total)
}
