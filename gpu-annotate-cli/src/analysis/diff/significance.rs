//! The gate's one statistical method: a moderated t-test with a Bonferroni correction.
//!
//! Each figure of each row is a series with one observation for each run, in logarithms. A t-test
//! compares the two sides, and its p-value is multiplied by the number of series, so the gate as a whole
//! has one false-alarm rate. The test is Smyth's moderated t-test: a series' own variance is pooled with
//! a prior from the other series of its kind. That prior is a mixture of [`NoiseLevels`], so the p-value
//! is a weighted mean over the levels. With fewer than five runs a side, an assumed noise stands in for
//! the missing runs.

use super::noise_levels::{DEGREES_OF_LEVEL, NoiseLevels, Variance};
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;
use std::collections::BTreeMap;

/// The number of runs a side from which the test needs no assumed noise.
pub const ENOUGH_RUNS: usize = 5;
const ENOUGH_DEGREES: f64 = 2.0 * (ENOUGH_RUNS as f64 - 1.0);
/// With one run a side, the degrees of freedom of a variance that is wholly assumed.
const MOST_DEGREES: f64 = 30.0;

/// A change with a lower p-value than this is worth more runs, though it does not fail the gate.
const SUSPICIOUS_BELOW: f64 = 0.05;
/// No series is taken to be steadier than this standard deviation.
const LEAST_NOISE: f64 = 0.005;

/// With one run a side, it takes this many series to estimate the noise from those that fell.
const FEWEST_PEERS: usize = 6;
/// A fall of more than this, in logarithms, is a real speed-up and says nothing about the noise.
const LARGEST_CHANCE_FALL: f64 = 0.4;

/// One figure in each run of the old and of the new side.
pub struct Series {
    /// The figure's logarithms. Neither side is empty.
    pub runs: [Vec<f64>; 2],
    /// The standard deviation between runs that is assumed where the runs are too few to show it.
    pub assumed_noise: f64,
    /// The variance of one run's value, going by the scatter of the calls within runs.
    pub variance_within: f64,
    /// Series of one kind share what they show about the noise.
    pub kind: u8,
}

/// How sure it is that a series has changed by more than the threshold, in either direction.
#[derive(Clone, Copy, Debug)]
pub struct Evidence {
    /// The p-value before the correction. It is 1 for a change within the threshold.
    p_value: f64,
    /// The change counts, after the correction for all series of the gate.
    pub is_significant: bool,
}

impl Evidence {
    /// Whether the change would be significant if the gate had only this many series.
    pub fn is_suspicious(self, series: usize) -> bool {
        self.p_value * (series as f64) < SUSPICIOUS_BELOW
    }
}

/// What the series of one kind show together about the variance between runs.
enum Prior {
    Levels(NoiseLevels),
    /// No series has a second run on either side. This is the variance that their falls show.
    OneRun(f64),
}

impl Series {
    /// The logarithm of the new side's geometric mean over the old side's.
    pub fn rise(&self) -> f64 {
        self.runs[1].iter().mean() - self.runs[0].iter().mean()
    }

    fn degrees(&self) -> f64 {
        (self.runs[0].len() + self.runs[1].len() - 2) as f64
    }

    /// The pooled variance between the runs of a side.
    fn variance(&self) -> f64 {
        let squares = |side: &Vec<f64>| side.population_variance() * side.len() as f64;
        let variance = self.runs.iter().map(squares).sum::<f64>() / self.degrees().max(1.0);
        variance.max(LEAST_NOISE.powi(2))
    }

    /// Whether all runs of both sides lie so close together that no split of them could count as a
    /// change. Leaving such series out of the correction is known as independent filtering.
    fn is_constant(&self, least_rise: f64) -> bool {
        let all = || self.runs.iter().flatten();
        self.degrees() >= ENOUGH_DEGREES
            && Statistics::max(all()) - Statistics::min(all()) <= least_rise
    }

    fn relative_variance(&self) -> Variance {
        Variance {
            relative: self.variance() / self.assumed_noise.powi(2),
            degrees: self.degrees(),
        }
    }

    /// The one-sided p-value of the series' change.
    fn p_value(&self, prior: &Prior) -> f64 {
        let (assumed, degrees) = (self.assumed_noise.powi(2), self.degrees());
        let stand_in = assumed + self.variance_within;
        match prior {
            Prior::Levels(levels) => {
                let missing = (ENOUGH_DEGREES - degrees).max(0.0);
                let least = (degrees * self.variance() + missing * stand_in) / (degrees + missing);
                let at_level = |(probability, relative): (f64, f64)| {
                    probability
                        * self.t_test(least.max(relative * assumed), degrees + DEGREES_OF_LEVEL)
                };
                levels.of(self.relative_variance()).map(at_level).sum()
            }
            Prior::OneRun(of_falls) => {
                let variance = stand_in.max(*of_falls);
                // Satterthwaite's approximation: only the part above the assumed noise is an estimate.
                let degrees = ENOUGH_DEGREES * (variance / (variance - assumed)).powi(2);
                self.t_test(variance, degrees.min(MOST_DEGREES))
            }
        }
    }

    /// The one-sided p-value for this estimate of one run's variance.
    fn t_test(&self, variance: f64, degrees: f64) -> f64 {
        let weight: f64 = self.runs.iter().map(|side| 1.0 / side.len() as f64).sum();
        let t = self.rise().abs() / (variance * weight).sqrt();
        match StudentsT::new(0.0, 1.0, degrees) {
            Ok(distribution) if t.is_finite() => distribution.sf(t),
            _ => 1.0,
        }
    }
}

/// The gate's nominal false-alarm rate. It is below the 2% and 5% that the manual promises, since real
/// noise is not normally distributed.
fn false_alarm_rate(runs: usize) -> f64 {
    match runs {
        ..=1 => 0.04,
        2..ENOUGH_RUNS => 0.025,
        _ => 0.01,
    }
}

/// Tests all series of a gate together. `runs` is the number of runs on the side that has fewer.
pub fn test(all: &[&Series], threshold: f64, runs: usize) -> Vec<Evidence> {
    let least_rise = threshold.ln_1p();
    let mut kinds = BTreeMap::<u8, Vec<&Series>>::new();
    for series in all {
        kinds.entry(series.kind).or_default().push(series);
    }
    let priors: BTreeMap<_, _> = (kinds.iter())
        .map(|(kind, series)| (*kind, Prior::new(series)))
        .collect();
    let tested = all.iter().filter(|series| !series.is_constant(least_rise));
    let level = false_alarm_rate(runs) / tested.count().max(1) as f64;
    let evidence = |series: &&Series| {
        let p_value = match series.rise().abs() > least_rise {
            true => series.p_value(&priors[&series.kind]),
            false => 1.0,
        };
        Evidence {
            p_value,
            is_significant: p_value < level,
        }
    };
    all.iter().map(evidence).collect()
}

impl Prior {
    fn new(all: &[&Series]) -> Self {
        match all.iter().any(|series| series.degrees() > 0.0) {
            true => Self::Levels(NoiseLevels::fit(
                all.iter().map(|series| series.relative_variance()),
            )),
            false => Self::from_falls(all),
        }
    }

    /// The prior for one run a side. Noise makes as many series fall as rise, and a slowdown makes none
    /// fall, so the falls show the noise.
    fn from_falls(all: &[&Series]) -> Self {
        let rises = all
            .iter()
            .filter(|_| all.len() >= FEWEST_PEERS)
            .map(|series| series.rise());
        let falls = rises.filter(|rise| (-LARGEST_CHANCE_FALL..0.0).contains(rise));
        // A difference has twice the variance of one run, and half of the differences are summed.
        Self::OneRun(falls.map(|fall| fall * fall).sum::<f64>() / all.len() as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use fastrand::Rng;

    fn normal(random: &mut Rng) -> f64 {
        (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos()
    }

    /// One run in ten is far slower than the others.
    fn heavy_tailed(random: &mut Rng) -> f64 {
        0.7 * normal(random)
            + if random.u8(..10) == 0 {
                3.0 * random.f64()
            } else {
                0.0
            }
    }

    fn uniform(random: &mut Rng) -> f64 {
        3.46 * random.f64()
    }

    #[derive(Clone, Copy, Debug)]
    struct Gate {
        runs: usize,
        rows: usize,
        noise: f64,
        /// Only one row in this many has that noise. The others have 1%.
        noisy_one_in: usize,
        /// The share of its runs that a row is missing from.
        absent: f64,
        shape: fn(&mut Rng) -> f64,
    }

    impl Gate {
        /// How often the gate fails when the first row's time is multiplied by `factor`.
        fn failures(self, factor: f64) -> f64 {
            // A rate near its bound needs thousands of trials, which only small gates can afford.
            let trials = (16_000 / self.rows).max(400);
            let mut random = Rng::with_seed(1);
            let mut series = |row: usize| {
                let noise = if row % self.noisy_one_in == 0 {
                    self.noise
                } else {
                    0.01
                };
                let side = |shift: f64| {
                    let absent = (1..self.runs)
                        .filter(|_| random.f64() < self.absent)
                        .count();
                    Vec::from_iter(
                        (absent..self.runs).map(|_| shift + noise * (self.shape)(&mut random)),
                    )
                };
                Series {
                    runs: [0.0, if row == 0 { factor.ln() } else { 0.0 }].map(side),
                    assumed_noise: 0.045,
                    variance_within: 0.0,
                    kind: 0,
                }
            };
            let fails = |_: &usize| {
                let all: Vec<_> = (0..self.rows).map(&mut series).collect();
                let found = test(&Vec::from_iter(&all), 0.1, self.runs);
                (all.iter().zip(found))
                    .any(|(series, found)| found.is_significant && series.rise() > 0.0)
            };
            (0..trials).filter(fails).count() as f64 / trials as f64
        }
    }

    const STEADY: Gate = Gate {
        runs: 5,
        rows: 10,
        noise: 0.03,
        noisy_one_in: 1,
        absent: 0.0,
        shape: normal,
    };

    #[test]
    fn false_alarms_stay_rare_whatever_the_noise() {
        for (runs, most) in [(2, 0.05), (3, 0.05), (5, 0.02)] {
            for (rows, noise) in [(4, 0.25), (10, 0.08), (40, 0.25)] {
                let plain = Gate {
                    runs,
                    rows,
                    noise,
                    ..STEADY
                };
                for gate in [
                    plain,
                    Gate {
                        shape: uniform,
                        ..plain
                    },
                    Gate {
                        noisy_one_in: 5,
                        ..plain
                    },
                    Gate {
                        absent: 0.1,
                        ..plain
                    },
                    Gate {
                        shape: heavy_tailed,
                        ..plain
                    },
                ] {
                    assert!(gate.failures(1.0) <= most, "{gate:?}");
                }
            }
        }
    }

    #[test]
    fn one_run_a_side_has_few_false_alarms_at_the_assumed_noise() {
        for rows in [2, 10, 150] {
            let gate = Gate {
                runs: 1,
                rows,
                noise: 0.045,
                ..STEADY
            };
            assert!(gate.failures(1.0) <= 0.05, "{gate:?}");
        }
    }

    #[test]
    fn a_large_change_fails_at_any_number_of_runs() {
        for (runs, factor) in [(1, 1.6), (2, 1.5), (3, 1.3), (5, 1.25)] {
            let gate = Gate {
                runs,
                rows: 40,
                ..STEADY
            };
            assert!(gate.failures(factor) >= 0.95, "{gate:?}");
        }
    }
}
