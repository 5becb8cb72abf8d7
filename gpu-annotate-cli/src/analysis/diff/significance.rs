//! The gate's one statistical method: a moderated t-test with a Bonferroni correction.
//!
//! Each figure of each row is a series with one observation for each run, in logarithms. Student's
//! t-test compares the two sides, and its p-value is multiplied by the number of series, so the gate
//! as a whole has one false-alarm rate. Five runs a side show their own variance. With fewer, the
//! missing degrees of freedom are filled with a prior variance, as in Smyth's moderated t-test. The
//! prior is the series' assumed noise, or what the other series of its kind show if that is more.

use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;
use std::collections::BTreeMap;

/// The number of runs a side from which the test needs no prior variance.
pub const ENOUGH_RUNS: usize = 5;
const ENOUGH_DEGREES: f64 = 2.0 * (ENOUGH_RUNS as f64 - 1.0);
/// The degrees of freedom of a prior that is all assumed noise.
const MOST_DEGREES: f64 = 30.0;

/// The gate's nominal false-alarm rates, with enough runs and with fewer. They are below the 2% and
/// 5% that the manual promises, since real noise is not normally distributed.
const FALSE_ALARM_RATES: [f64; 2] = [0.005, 0.04];
/// A change that would pass this test if it were the only series is worth more runs.
const DOUBTFUL_BELOW: f64 = 0.05;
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
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Evidence {
    None,
    /// The change would be significant without the correction for the number of series.
    Doubtful,
    Significant,
}

/// The variances between runs that the series of one kind show together.
#[derive(Clone, Copy, Default)]
struct Peers {
    /// The upper quartile. The median would leave a noisy minority of the rows to raise false alarms.
    usual: f64,
    /// The lowest decile. Among many series, some seem steadier than this by chance alone.
    least: f64,
}

impl Series {
    /// The logarithm of the new side's geometric mean over the old side's.
    pub fn rise(&self) -> f64 {
        self.runs[1].iter().mean() - self.runs[0].iter().mean()
    }

    fn degrees(&self) -> f64 {
        (self.runs[0].len() + self.runs[1].len() - 2) as f64
    }

    /// The pooled variance between the runs of a side, or 0 with one run a side.
    fn variance(&self) -> f64 {
        let squares = |side: &Vec<f64>| side.population_variance() * side.len() as f64;
        self.runs.iter().map(squares).sum::<f64>() / self.degrees().max(1.0)
    }

    /// Whether all runs of both sides lie so close together that no split of them could count as a
    /// change. Leaving such series out of the correction is known as independent filtering.
    fn is_constant(&self, least_rise: f64) -> bool {
        let all = || self.runs.iter().flatten();
        self.degrees() >= ENOUGH_DEGREES
            && Statistics::max(all()) - Statistics::min(all()) <= least_rise
    }

    /// The one-sided p-value of the series' change.
    fn p_value(&self, peers: Peers) -> f64 {
        let (own, degrees) = (self.variance(), self.degrees());
        let assumed = self.assumed_noise.powi(2);
        let prior = peers.usual.max(assumed + self.variance_within);
        let own_share = (degrees / ENOUGH_DEGREES).min(1.0);
        let moderated = own_share * own + (1.0 - own_share) * prior;
        let variance = moderated.max(own).max(peers.least).max(LEAST_NOISE.powi(2));
        let degrees = match degrees {
            // Satterthwaite's approximation: only the part above the assumed noise is an estimate.
            0.0 => (ENOUGH_DEGREES * (prior / (prior - assumed)).powi(2)).min(MOST_DEGREES),
            _ => degrees.max(ENOUGH_DEGREES),
        };
        let weight: f64 = self.runs.iter().map(|side| 1.0 / side.len() as f64).sum();
        let t = self.rise().abs() / (variance * weight).sqrt();
        match StudentsT::new(0.0, 1.0, degrees) {
            Ok(distribution) if t.is_finite() => distribution.sf(t),
            _ => 1.0,
        }
    }
}

/// Tests all series of a gate together. `runs` is the number of runs on the side that has fewer.
pub fn test(all: &[&Series], threshold: f64, runs: usize) -> Vec<Evidence> {
    let least_rise = threshold.ln_1p();
    let mut kinds = BTreeMap::<u8, Vec<&Series>>::new();
    for series in all {
        kinds.entry(series.kind).or_default().push(series);
    }
    let peers: BTreeMap<_, _> = (kinds.iter())
        .map(|(kind, series)| (*kind, Peers::new(series)))
        .collect();
    let tested = all.iter().filter(|series| !series.is_constant(least_rise));
    let level = FALSE_ALARM_RATES[usize::from(runs < ENOUGH_RUNS)] / tested.count() as f64;
    let evidence = |series: &&Series| {
        if series.rise().abs() <= least_rise {
            return Evidence::None;
        }
        match series.p_value(peers[&series.kind]) {
            p if p < level => Evidence::Significant,
            p if p < DOUBTFUL_BELOW => Evidence::Doubtful,
            _ => Evidence::None,
        }
    };
    all.iter().map(evidence).collect()
}

impl Peers {
    fn new(all: &[&Series]) -> Self {
        let replicated = all.iter().filter(|series| series.degrees() > 0.0);
        let mut variances: Vec<_> = replicated.map(|series| series.variance()).collect();
        if !variances.is_empty() {
            variances.sort_by(f64::total_cmp);
            return Self {
                usual: variances[variances.len() * 3 / 4],
                least: variances[variances.len() / 10],
            };
        }
        if all.len() < FEWEST_PEERS {
            return Self::default();
        }
        // Noise makes as many series fall as rise, and a slowdown makes none fall. A difference has twice
        // the variance of one run, and half of the differences are summed here.
        let rises = all.iter().map(|series| series.rise());
        let falls = rises.filter(|rise| (-LARGEST_CHANCE_FALL..0.0).contains(rise));
        Self {
            usual: falls.map(|fall| fall * fall).sum::<f64>() / all.len() as f64,
            least: 0.0,
        }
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

    /// A run is either fast or slow.
    fn two_modes(random: &mut Rng) -> f64 {
        0.2 * normal(random) + if random.bool() { 2.0 } else { 0.0 }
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
            const TRIALS: usize = 400;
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
                    .any(|(series, found)| found == Evidence::Significant && series.rise() > 0.0)
            };
            (0..TRIALS).filter(fails).count() as f64 / TRIALS as f64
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
        for (runs, most) in [(3, 0.05), (5, 0.02)] {
            for (rows, noise) in [(2, 0.25), (10, 0.08), (40, 0.25)] {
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
                        shape: two_modes,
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
