//! Whether a figure has risen by more than its scatter explains: Student's one-sided t-test.
//!
//! A whole run can be slow, so the observations are the runs, in logarithms. The test is made again
//! as an analysis of covariance, which takes out how fast the machine was in each run.

use super::figure::{Figure, Sample};
use super::scatter::Scatter;
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::{Data, OrderStatistics, Statistics};

/// A row's runs on the side that is taken for the quicker, and on the other.
pub type Runs<'a> = [&'a [&'a Sample]; 2];

/// So many runs a side show their scatter by themselves.
const SEVERAL_RUNS: usize = 3;

impl Figure {
    pub fn of(self, run: &Sample) -> f64 {
        match self {
            Self::Mean => run.mean_ns.max(1.0),
            Self::Device => run.device_mean_ns,
            Self::P99 => run.p99_ns,
        }
    }

    /// Of the geometric means over the runs. `None` if a side lacks the figure.
    pub fn ratio(self, runs: Runs<'_>) -> Option<f64> {
        let [from, to] = logarithms(runs, |_, run| self.of(run)).map(Statistics::mean);
        (to - from).is_finite().then(|| (to - from).exp())
    }
}

/// The mean of the quicker calls, which a busy machine disturbs least.
fn trimmed_mean(run: &Sample) -> f64 {
    run.deciles_ns[..7].mean().max(1.0)
}

/// `value` is told the side. Runs in which it is 0 are left out.
fn logarithms(runs: Runs<'_>, value: impl Fn(usize, &Sample) -> f64) -> [Vec<f64>; 2] {
    [0, 1].map(|side| {
        let values = runs[side].iter().map(|run| value(side, run));
        values.filter(|value| *value > 0.0).map(f64::ln).collect()
    })
}

/// How slow the machine was in each run: the median, over the rows that are in all runs, of how far
/// each was from its usual time.
pub fn paces(rows: &[[Vec<&Sample>; 2]]) -> [Vec<f64>; 2] {
    let most = |side: usize| rows.iter().map(|row| row[side].len()).max().unwrap_or(0);
    let mut runs = [0, 1].map(|side| vec![Vec::new(); most(side)]);
    for [old, new] in rows {
        if [old.len(), new.len()] == runs.each_ref().map(Vec::len) {
            let times = logarithms([old, new], |_, run| trimmed_mean(run)).concat();
            let usual = times.iter().mean();
            for (run, time) in runs.iter_mut().flatten().zip(times) {
                run.push(time - usual);
            }
        }
    }
    runs.map(|side| {
        side.into_iter()
            .map(|run| Data::new(run).median())
            .collect()
    })
}

pub struct Test<'a> {
    pub threshold: f64,
    pub paces: [&'a [f64]; 2],
}

impl Test<'_> {
    /// The p-value: how often scatter alone gives such a rise. 1 for one within the threshold.
    pub fn chance(&self, figure: Figure, runs: Runs<'_>) -> f64 {
        let own = logarithms(runs, |_, run| figure.of(run));
        if !self.is_over_threshold(&own) {
            1.0
        } else if own.iter().all(|side| side.len() >= SEVERAL_RUNS) {
            let chance = self.chance_of(&own, None);
            // A busy machine adds more to a mean than most changes do, and less to the quicker calls.
            let trimmed = || logarithms(runs, |_, run| trimmed_mean(run));
            match figure {
                Figure::Mean => chance.min(self.chance_of(&trimmed(), None)),
                _ => chance,
            }
        } else if figure == Figure::P99 {
            // The least rise that the order statistics allow.
            let least = logarithms(runs, |side, run| run.p99_within_ns[1 - side]);
            self.chance_of(&least, None)
        } else {
            self.chance_of(&own, Scatter::within(figure, runs[0][0], runs[1][0]))
        }
    }

    /// Not if a side is empty.
    fn is_over_threshold(&self, [from, to]: &[Vec<f64>; 2]) -> bool {
        to.mean() - from.mean() > self.threshold.ln_1p()
    }

    /// The scatter between runs is taken to be at least that `within` them.
    fn chance_of(&self, values: &[Vec<f64>; 2], within: Option<Scatter>) -> f64 {
        if !self.is_over_threshold(values) {
            return 1.0;
        }
        let [from, to] = values.each_ref().map(Vec::as_slice);
        let (rise, deviations) = split([from, to]);
        let (squares, freedom) = (dot(&deviations, &deviations), deviations.len() as f64 - 2.0);
        let weight = 1.0 / from.len() as f64 + 1.0 / to.len() as f64;
        let between = Scatter::of(squares, freedom);
        let within = within.filter(|within| within.variance >= between.variance);
        let mut chance = student(rise, weight, within.unwrap_or(between));

        let counts = [from.len(), to.len()];
        if counts == self.paces.map(<[f64]>::len) && counts[0].min(counts[1]) >= SEVERAL_RUNS {
            let (shift, paces) = split(self.paces);
            let spread = dot(&paces, &paces);
            let slope = dot(&paces, &deviations) / spread;
            let rest = Scatter::of(squares - slope * slope * spread, freedom - 1.0);
            let rise = rise - slope * shift;
            if rise > self.threshold.ln_1p() {
                chance = chance.min(student(rise, weight + shift * shift / spread, rest));
            }
        }
        chance
    }
}

/// The p-value of `rise`. `weight` is its variance over that of one run.
fn student(rise: f64, weight: f64, scatter: Scatter) -> f64 {
    let t = rise / (scatter.variance * weight).sqrt().max(1e-9);
    match StudentsT::new(0.0, 1.0, scatter.freedom.max(1.0)) {
        Ok(distribution) if t.is_finite() => distribution.sf(t),
        _ => 1.0,
    }
}

/// The difference of the sides' means, and how far each value is from its side's.
fn split(sides: [&[f64]; 2]) -> (f64, Vec<f64>) {
    let means = sides.map(Statistics::mean);
    let deviations = [0, 1].map(|side| sides[side].iter().map(move |value| value - means[side]));
    (
        means[1] - means[0],
        deviations.into_iter().flatten().collect(),
    )
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
