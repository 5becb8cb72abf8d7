//! Turns a row that both sides have into the series that the gate tests.

use super::entry::{Entry, Runs, Sample, runs_by_rank};
use super::pace::{Paces, trimmed_mean};
use super::scatter;
use super::significance::Series;
use serde::Serialize;
use statrs::statistics::Statistics;

/// A figure is judged only with this many calls on each side, over all its runs.
const FEWEST_CALLS: f64 = 5.0;
/// A figure is judged only if it adds up to this much on one side.
pub const LEAST_TOTAL_NS: f64 = 1e6;
/// In a call shorter than this, reading the clock is much of the time.
const LEAST_CALL_NS: f64 = 1e3;
/// With fewer calls in a run, the p99 is just the longest call.
const FEWEST_CALLS_FOR_P99: f64 = 100.0;
/// The steadier forms of the mean are tested only with this many runs a side, which show their scatter.
const FEWEST_RUNS_FOR_STEADIER_MEANS: usize = 3;

/// The standard deviation between runs that is assumed for a mean, where the runs are too few to show it.
pub const ASSUMED_NOISE: f64 = 0.045;
const ASSUMED_NOISE_OF_P99: f64 = 0.15;

/// A figure of a row that can make it slower or faster.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Figure {
    /// The mean duration of a call, without its waits for the device.
    Mean,
    /// The mean device time of a call.
    Device,
    /// The mean time until a call and its own device work have ended, without waits for earlier work.
    Latency,
    /// The 99th percentile of the durations, without waits.
    P99,
    /// How long a call was open when its process ended.
    Open,
}

/// The calls of a row that a series is about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Subset<'a> {
    All,
    Rank(u64),
    /// One of several processes without ranks. They are numbered from the slowest, which is 0.
    Process(usize),
    /// The calls with one formatted name, in a row that several names share.
    Member(&'a str),
}

/// A series, with what it is about.
pub struct Measurement<'a> {
    pub figure: Figure,
    pub subset: Subset<'a>,
    pub series: Series,
    /// The logarithm of the figure's new value over its old one. A series may be a steadier proxy.
    pub rise: f64,
    /// The same for what a caller pays, which includes waits. A change counts only if this moves too.
    pub paid_rise: f64,
}

impl Figure {
    fn value(self, run: &Sample) -> f64 {
        match self {
            Self::Mean => run.host().mean_ns.max(1.0),
            Self::Device => run.device_mean_ns,
            Self::Latency if run.latency_stretches_ns.is_empty() => run.mean_ns,
            Self::Latency => run.latency_stretches_ns.iter().mean().max(1.0),
            Self::P99 => run.host().p99_ns,
            Self::Open => run.open_ns,
        }
    }

    fn paid_value(self, run: &Sample) -> f64 {
        match self {
            Self::Mean | Self::Latency => run.mean_ns.max(1.0),
            Self::P99 => run.p99_ns,
            Self::Device | Self::Open => self.value(run),
        }
    }

    fn calls(self, run: &Sample) -> f64 {
        if self == Self::Device {
            run.device_calls()
        } else {
            run.calls
        }
    }

    /// The variance of one run's value, going by the calls of one run of each side.
    fn variance_within(self, runs: [&Sample; 2]) -> f64 {
        let of_batches = |batches: fn(&Sample) -> &[f64]| {
            scatter::of_batches(runs.map(|run| (self.value(run), batches(run)))).unwrap_or(0.0)
        };
        match self {
            Self::Mean => scatter::of_mean(runs.map(Sample::host)),
            Self::Device => of_batches(|run| &run.work_stretches_ns),
            Self::Latency => of_batches(|run| match &run.latency_stretches_ns[..] {
                [] => &run.stretches_ns,
                batches => batches,
            }),
            Self::P99 => scatter::of_p99(runs.map(Sample::host)),
            Self::Open => 0.0,
        }
    }

    /// Whether these runs give the figure a meaning, and enough calls and time to judge it.
    fn can_judge(self, runs: &Runs<'_>) -> bool {
        let all = || runs.iter().flatten();
        // A captured range's host time is that of the capture, which no replay pays.
        let is_captured = all().any(|run| run.replayed_calls > 0.0);
        let has_meaning = match self {
            Self::Mean => !is_captured,
            Self::Device => true,
            Self::Latency => !is_captured && all().any(|run| run.less_waiting.is_some()),
            Self::P99 => !is_captured && all().map(|run| run.calls).mean() >= FEWEST_CALLS_FOR_P99,
            Self::Open => false,
        };
        let of_call = if self == Self::P99 { Self::Mean } else { self };
        let calls = |run: &Sample| self.calls(run);
        has_meaning
            && has_enough_calls(runs, calls)
            && is_large(runs, calls, |run| of_call.value(run))
    }
}

fn has_enough_calls(runs: &Runs<'_>, calls: impl Fn(&Sample) -> f64) -> bool {
    runs.iter()
        .all(|side| side.iter().map(|run| calls(run)).sum::<f64>() >= FEWEST_CALLS)
}

fn is_large(
    runs: &Runs<'_>,
    calls: impl Fn(&Sample) -> f64,
    mean: impl Fn(&Sample) -> f64,
) -> bool {
    runs.iter().any(|side| {
        let total: f64 = side.iter().map(|run| calls(run) * mean(run)).sum();
        total >= LEAST_TOTAL_NS
            && total >= LEAST_CALL_NS * side.iter().map(|run| calls(run)).sum::<f64>()
    })
}

/// Whether a row has too few calls on a side to be judged.
pub fn has_too_few_calls(row: [&Entry; 2]) -> bool {
    !has_enough_calls(&row.map(Entry::whole_runs), |run| {
        run.calls.max(run.replayed_calls)
    })
}

/// Whether a row takes too little time on both sides to be judged.
pub fn is_too_small(row: [&Entry; 2]) -> bool {
    let runs = row.map(Entry::whole_runs);
    !is_large(&runs, |run| run.calls, |run| run.mean_ns)
        && !is_large(&runs, Sample::device_calls, |run| run.device_mean_ns)
}

/// All series of a row: each figure for all calls, and for each rank, process and member.
pub fn measurements<'a>(row: [&'a Entry; 2], paces: &Paces) -> Vec<Measurement<'a>> {
    let mut all = Vec::new();
    for (subset, runs) in subsets(row) {
        for figure in [Figure::Mean, Figure::Device, Figure::Latency, Figure::P99] {
            let has_figure = |run: &&Sample| figure.calls(run) > 0.0 && figure.value(run) > 0.0;
            let runs: Runs<'_> = runs
                .each_ref()
                .map(|side| side.iter().copied().filter(has_figure).collect());
            if !figure.can_judge(&runs) {
                continue;
            }
            let pairs = runs[0].iter().zip(&runs[1]);
            let plain = Series {
                runs: logarithms(&runs, |run| figure.value(run)),
                assumed_noise: if figure == Figure::P99 {
                    ASSUMED_NOISE_OF_P99
                } else {
                    ASSUMED_NOISE
                },
                variance_within: pairs
                    .map(|(old, new)| figure.variance_within([old, new]))
                    .mean(),
                // A kernel's times are as steady as the device's.
                kind: if row[0].is_on_device && figure == Figure::Mean {
                    Figure::Device
                } else {
                    figure
                } as u8,
            };
            let [old, new] = logarithms(&runs, |run| figure.paid_value(run)).map(Statistics::mean);
            let rise = plain.rise();
            let paces = paces
                .of(&runs)
                .filter(|_| figure == Figure::Mean && !row[0].is_on_device);
            let steadier = if figure == Figure::Mean {
                steadier_means(&runs, paces)
            } else {
                Vec::new()
            };
            let measurement = |series| Measurement {
                figure,
                subset,
                series,
                rise,
                paid_rise: new - old,
            };
            all.extend([plain].into_iter().chain(steadier).map(measurement));
        }
    }
    all
}

/// Proxies for the mean that a busy machine disturbs less: the trimmed mean, and both means less the
/// machine's pace.
fn steadier_means(runs: &Runs<'_>, paces: Option<[Vec<f64>; 2]>) -> Vec<Series> {
    if runs
        .iter()
        .any(|side| side.len() < FEWEST_RUNS_FOR_STEADIER_MEANS)
    {
        return Vec::new();
    }
    let less_pace = |values: [Vec<f64>; 2]| {
        let paces = paces.as_ref()?;
        Some([0, 1].map(|side| {
            values[side]
                .iter()
                .zip(&paces[side])
                .map(|(value, pace)| value - pace)
                .collect()
        }))
    };
    let has_calls_to_trim = runs.iter().flatten().any(|run| run.calls >= FEWEST_CALLS);
    let trimmed = has_calls_to_trim.then(|| logarithms(runs, trimmed_mean));
    let proxies = [
        trimmed.clone(),
        trimmed.and_then(less_pace),
        less_pace(logarithms(runs, |run| Figure::Mean.value(run))),
    ];
    let kinds = Figure::Open as u8 + 1..;
    let series = |(runs, kind): (Option<_>, u8)| {
        Some(Series {
            runs: runs?,
            assumed_noise: ASSUMED_NOISE,
            variance_within: 0.0,
            kind,
        })
    };
    proxies.into_iter().zip(kinds).filter_map(series).collect()
}

fn logarithms(runs: &Runs<'_>, value: impl Fn(&Sample) -> f64) -> [Vec<f64>; 2] {
    runs.each_ref()
        .map(|side| side.iter().map(|run| value(run).max(1.0).ln()).collect())
}

/// The runs of all calls, and of each subset that both sides may have.
fn subsets<'a>([old, new]: [&'a Entry; 2]) -> Vec<(Subset<'a>, Runs<'a>)> {
    let of_rank = |(rank, runs): (Option<u64>, _)| (rank.map_or(Subset::All, Subset::Rank), runs);
    let mut all: Vec<_> = runs_by_rank([old, new]).into_iter().map(of_rank).collect();
    let both = |runs: [&'a Vec<Sample>; 2]| runs.map(Vec::from_iter);
    if old.process_samples.len() == new.process_samples.len() {
        let pairs = old
            .process_samples
            .iter()
            .zip(&new.process_samples)
            .enumerate();
        all.extend(pairs.map(|(index, (old, new))| (Subset::Process(index), both([old, new]))));
    }
    for (name, old) in &old.member_samples {
        all.extend(
            (new.member_samples.get(name)).map(|new| (Subset::Member(name), both([old, new]))),
        );
    }
    all
}
