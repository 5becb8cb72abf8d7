//! Judges what no finished call shows: the duration of the whole run, and calls that never ended.

use super::entry::{Entry, Sample};
use super::figures::{ASSUMED_NOISE, Figure, LEAST_TOTAL_NS, Measurement, Subset};
use super::pairs::{Pair, both};
use super::scatter;
use super::side::{RecordedProcess, Side};
use super::significance::Series;
use crate::analysis::run_samples::number_runs;
use statrs::statistics::Statistics;

/// The name of the whole run's row, by which `--ignore` and `--only` know it.
const NAME: &str = "(whole run)";
/// A run also has start-up and exit, so it varies more than a range does.
const ASSUMED_NOISE_OF_RUN: f64 = 0.06;
/// Any run may lose a time slice of this length, which matters for short ones.
const TIME_SLICE_NS: f64 = 2e6;
/// Call counts within this ratio are the same amount of work.
const SAME_WORK: f64 = 1.02;
/// An open call is a hang if it has lasted this many times as long as any call of the old side.
const HANG_FACTOR: f64 = 3.0;

/// A row with one call for each run of a side: its longest process, and the time of all its kernels.
pub fn row(side: &Side) -> Entry {
    let lifetimes: Vec<_> = side
        .processes
        .iter()
        .map(RecordedProcess::lifetime)
        .collect();
    let numbers = number_runs(&lifetimes);
    let runs = numbers.iter().max().map_or(0, |last| last + 1);
    let mut samples = vec![
        Sample {
            calls: 1.0,
            ..Sample::default()
        };
        runs
    ];
    for (life, run) in lifetimes.iter().zip(numbers) {
        let span = life.ended.saturating_sub(life.began) as f64;
        samples[run].mean_ns = samples[run].mean_ns.max(span);
    }
    for kernel in side.device_rows() {
        for (index, run) in kernel.whole_runs().into_iter().enumerate() {
            if let Some(sample) = samples.get_mut(run.run.unwrap_or(index)) {
                sample.device_mean_ns += run.calls * run.mean_ns;
            }
        }
    }
    Entry::of_runs(NAME, samples)
}

/// The whole runs of both sides, and how their amounts of work compare.
pub struct WholeRuns<'a> {
    pub rows: [&'a Entry; 2],
    /// The rows that both sides have.
    common: Vec<[&'a Entry; 2]>,
    /// The new side's calls in a run over the old side's, for the common row where that is highest.
    /// It is at least 1: a run that does less must not take longer either.
    work_ratio: f64,
    /// No row has fewer or more calls in a run than before.
    pub did_same_work: bool,
    /// The common rows' calls say how much work each run did.
    is_work_known: bool,
    /// Both sides end a run at the same point. Earlier releases ended a profile of Nsight Systems at its
    /// last event, and not with its session.
    are_spans_alike: bool,
}

impl<'a> WholeRuns<'a> {
    /// Returns `None` if a side was not recorded to its end.
    pub fn new(sides: [&'a Side; 2], rows: [&'a Entry; 2], pairs: &[Pair<'a>]) -> Option<Self> {
        let is_cut_off = sides
            .iter()
            .flat_map(|side| &side.processes)
            .any(RecordedProcess::is_cut_off);
        if is_cut_off || rows.iter().any(|row| row.total_ns <= 0.0) {
            return None;
        }
        let has_gaps = sides
            .iter()
            .any(|side| side.has_gaps || side.caveats.paused_ns > 0.0);
        // A new value of `--by` is a different mix of work.
        let has_new_group = pairs
            .iter()
            .any(|pair| matches!(pair, [None, Some(new)] if !new.group.is_empty()));
        let common = pairs.iter().filter_map(both);
        let common: Vec<_> = common
            .filter(|row| row.iter().all(|side| side.calls > 0.0))
            .collect();
        let ratio =
            |[old, new]: &[&Entry; 2]| (new.calls / rows[1].calls) / (old.calls / rows[0].calls);
        let work_ratio = common.iter().map(ratio).fold(1.0, f64::max);
        let did_same_work =
            work_ratio <= SAME_WORK && common.iter().all(|row| ratio(row) >= 1.0 / SAME_WORK);
        Some(Self {
            are_spans_alike: sides[0].is_from_earlier_release()
                == sides[1].is_from_earlier_release(),
            is_work_known: !has_gaps && !has_new_group && !common.is_empty(),
            rows,
            common,
            work_ratio,
            did_same_work,
        })
    }

    /// The series of the runs' durations and device times. What the `ignored` rows have gained is not
    /// held against the new side.
    pub fn measurements(&self, ignored: &[Pair<'_>]) -> Vec<Measurement<'a>> {
        let on_host = |row: &Entry| row.total_ns.max(row.device_ns);
        let on_device = |row: &Entry| {
            if row.is_on_device {
                row.total_ns
            } else {
                row.device_ns
            }
        };
        let span = self.measurement(Figure::Mean, |run| run.mean_ns, self.gain(ignored, on_host));
        let device = self.measurement(
            Figure::Device,
            |run| run.device_mean_ns,
            self.gain(ignored, on_device),
        );
        span.into_iter()
            .filter(|_| self.are_spans_alike)
            .chain(device)
            .filter(|_| self.is_work_known)
            .collect()
    }

    /// The time that these rows have gained in one run.
    fn gain(&self, rows: &[Pair<'_>], time: fn(&Entry) -> f64) -> f64 {
        let in_run =
            |pair: &Pair<'_>, side: usize| pair[side].map_or(0.0, time) / self.rows[side].calls;
        rows.iter()
            .map(|pair| (in_run(pair, 1) - in_run(pair, 0)).max(0.0))
            .sum()
    }

    fn measurement(
        &self,
        figure: Figure,
        value: fn(&Sample) -> f64,
        excused: f64,
    ) -> Option<Measurement<'a>> {
        let [old, new] = self
            .rows
            .map(|row| Vec::from_iter(row.samples.iter().map(value).filter(|time| *time > 0.0)));
        let (old_mean, new_mean) = (old.iter().mean(), new.iter().mean());
        if old.is_empty() || new.is_empty() || old_mean.max(new_mean) < LEAST_TOTAL_NS {
            return None;
        }
        let scale = (new_mean - excused).max(old_mean.min(new_mean)) / new_mean / self.work_ratio;
        let series = Series {
            runs: [
                old.iter().map(|time| time.ln()).collect(),
                new.iter().map(|time| (time * scale).ln()).collect(),
            ],
            assumed_noise: match figure {
                Figure::Device => ASSUMED_NOISE,
                _ => ASSUMED_NOISE_OF_RUN.hypot(TIME_SLICE_NS / (old_mean * new_mean).sqrt()),
            },
            variance_within: self.variance_within(figure, new_mean),
            kind: figure as u8,
        };
        let rise = series.rise();
        Some(Measurement {
            figure,
            subset: Subset::All,
            series,
            rise,
            paid_rise: rise,
        })
    }

    /// A run is as uncertain as the rows that fill it, so one slow call is scatter here as in its row.
    fn variance_within(&self, figure: Figure, time_of_run: f64) -> f64 {
        let rows = self
            .common
            .iter()
            .filter(|[old, _]| old.is_on_device || figure != Figure::Device);
        let of_row = |row: &[&Entry; 2]| {
            let [old, new] = row.map(Entry::whole_runs);
            let pairs = old
                .into_iter()
                .zip(new)
                .filter(|(old, new)| old.calls.min(new.calls) > 0.0);
            let of_pair = |(old, new): (&Sample, &Sample)| {
                let share = (new.calls * new.mean_ns / time_of_run).min(1.0);
                scatter::of_mean([old, new]) * share * share
            };
            pairs.map(of_pair).mean()
        };
        rows.map(of_row).fold(0.0, f64::max)
    }

    /// If a call of this row hung on the new side: its time over the old side's longest.
    ///
    /// A hang needs no statistics, and one run with it is enough. The run must have become longer too,
    /// since a thread that is done early may idle in a range until the exit.
    pub fn hang(&self, [old, new]: [&Entry; 2], threshold: f64) -> Option<f64> {
        let longest = old.longest_call().max(old.open_at_most() * self.work_ratio);
        let open = new.longest_open();
        let [old_run, new_run] = self
            .rows
            .map(|row| Statistics::max(row.samples.iter().map(|run| run.mean_ns)));
        let delay = (new_run - old_run).min(open - longest);
        let matters = delay > (threshold * old_run).max(HANG_FACTOR * TIME_SLICE_NS);
        (matters && open > HANG_FACTOR * longest).then(|| open / longest.max(1.0))
    }
}
