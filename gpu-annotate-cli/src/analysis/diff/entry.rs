//! One row of a JSON report, as `diff` reads it.

use crate::analysis::run_samples;
use anyhow::{Result, ensure};
use gpu_annotate_trace::Key;
use serde::Deserialize;
use std::collections::BTreeMap;

/// A row's figures in one run.
pub type Sample = run_samples::Sample<f64>;

/// The samples of the old and of the new side's runs.
pub type Runs<'a> = [Vec<&'a Sample>; 2];

/// A range, a mark or a kernel. The numbers are floats, since tools that rewrite JSON may leave them so.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Entry {
    #[serde(default)]
    pub domain: String,
    pub name: String,
    #[serde(default)]
    pub origin: String,
    #[serde(default)]
    pub group: String,
    #[serde(default)]
    kind: String,
    #[serde(default)]
    title: String,
    pub calls: f64,
    #[serde(default)]
    cut_calls: f64,
    pub total_ns: f64,
    #[serde(default)]
    pub self_ns: f64,
    #[serde(default)]
    pub device_ns: f64,
    /// The part of `device_ns` that is inferred from helper threads.
    #[serde(default)]
    pub inferred_device_ns: f64,
    /// The device times are scaled up from sampled replays of a graph.
    #[serde(default)]
    pub estimated: bool,
    mean_ns: Option<f64>,
    pub p99_ns: Option<f64>,
    max_ns: Option<f64>,
    pub starved_ns: Option<f64>,
    deciles_ns: Option<[f64; 9]>,
    /// Only reports of earlier releases have the deciles of each run.
    #[serde(default)]
    runs_deciles_ns: Vec<[f64; 9]>,
    /// The row in each whole run, and in each run of each rank.
    #[serde(default)]
    pub samples: Vec<Sample>,
    /// The runs of the slowest process, of the second slowest and so on, where there are no ranks.
    #[serde(default)]
    pub process_samples: Vec<Vec<Sample>>,
    /// The runs of each formatted name that shares this row.
    #[serde(default)]
    pub member_samples: BTreeMap<String, Vec<Sample>>,
    /// The indices of the rows directly around this one, with `None` for no range.
    pub callers: Option<Vec<Option<usize>>>,
    /// The row is a kernel, copy or memset, so its times are the device's.
    #[serde(skip)]
    pub is_on_device: bool,
}

impl Entry {
    /// A row with one call for each sample, such as the row of the whole run.
    pub fn of_runs(name: &str, samples: Vec<Sample>) -> Self {
        Self {
            name: name.into(),
            calls: samples.len() as f64,
            total_ns: samples.iter().map(|run| run.mean_ns).sum(),
            device_ns: samples.iter().map(|run| run.device_mean_ns).sum(),
            samples,
            ..Self::default()
        }
    }

    pub fn key(&self) -> Key<'_> {
        Key {
            domain: self.domain.as_str().into(),
            name: self.name.as_str().into(),
            origin: self.origin.as_str().into(),
            group: self.group.as_str().into(),
        }
    }

    /// The `kind` of the JSON report.
    pub fn kind(&self) -> &str {
        if self.kind.is_empty() {
            "range"
        } else {
            &self.kind
        }
    }

    pub fn is_mark(&self) -> bool {
        self.kind == "mark"
    }

    /// The full title, which for device work includes its kind.
    pub fn title(&self) -> String {
        if self.is_on_device {
            format!("{} ({} on the device)", self.key().title(), self.kind)
        } else if self.title.is_empty() {
            self.key().title()
        } else {
            self.title.clone()
        }
    }

    /// The samples of whole runs, without those of single ranks.
    pub fn whole_runs(&self) -> Vec<&Sample> {
        self.samples
            .iter()
            .filter(|sample| sample.rank.is_none())
            .collect()
    }

    /// The device time of one call. A captured range has one call for each replay.
    pub fn device_mean(&self) -> f64 {
        let calls: f64 = self.whole_runs().iter().map(|run| run.device_calls()).sum();
        self.device_ns / calls.max(1.0)
    }

    /// The mean time for which a call waited for the device.
    pub fn mean_wait(&self) -> f64 {
        let runs = self.whole_runs().into_iter();
        let waited: f64 = runs
            .map(|run| run.calls * (run.mean_ns - run.host().mean_ns))
            .sum();
        waited / self.calls.max(1.0)
    }

    /// Whether the range was captured in a graph that was then replayed.
    pub fn is_captured(&self) -> bool {
        self.samples.iter().any(|run| run.replayed_calls > 0.0)
    }

    /// Leaves only the device time that the row's own thread launched inside it. A captured range is left
    /// with none.
    pub fn drop_indirect_device_time(&mut self) {
        let direct = if self.is_captured() {
            0.0
        } else {
            (self.device_ns - self.inferred_device_ns).max(0.0)
        };
        let share = direct / self.device_ns.max(1.0);
        for sample in &mut self.samples {
            sample.device_mean_ns *= share;
        }
        (self.device_ns, self.inferred_device_ns) = (direct, 0.0);
    }

    /// Whether the row's samples say how long it waited, which those of earlier releases do not.
    pub fn knows_waits(&self) -> bool {
        self.samples.iter().all(|run| run.run.is_some())
    }

    /// The duration of the longest call that ended.
    pub fn longest_call(&self) -> f64 {
        self.max_ns.unwrap_or(self.total_ns)
    }

    /// The longest time for which a call was open when its process ended, or 0.
    pub fn longest_open(&self) -> f64 {
        self.samples
            .iter()
            .map(|run| run.open_ns)
            .fold(0.0, f64::max)
    }

    /// An upper bound on [`longest_open`](Self::longest_open) that earlier releases' reports give too.
    pub fn open_at_most(&self) -> f64 {
        match self.knows_waits() {
            true => self.longest_open(),
            false if self.cut_calls > 0.0 => self.total_ns,
            false => 0.0,
        }
    }

    /// The mean duration of a call, with its waits.
    pub fn mean(&self) -> f64 {
        self.mean_ns.unwrap_or(self.total_ns / self.calls.max(1.0))
    }

    /// Checks the figures, and makes up for the samples that an earlier release's report lacks.
    pub fn complete(&mut self) -> Result<()> {
        let numbers = [
            self.calls,
            self.total_ns,
            self.self_ns,
            self.device_ns,
            self.mean(),
        ];
        let deciles = self.deciles_ns.iter().chain(&self.runs_deciles_ns);
        let mut numbers = numbers.iter().chain(deciles.flatten());
        ensure!(numbers.all(|number| *number >= 0.0), "a negative figure");
        if self.samples.is_empty() {
            self.samples = self.samples_from_deciles();
        }
        Ok(())
    }

    /// Estimates the samples, assuming that the runs differ in all figures as they do in their deciles.
    fn samples_from_deciles(&self) -> Vec<Sample> {
        let whole = [self.deciles_ns.unwrap_or([self.mean(); 9])];
        let runs = if self.runs_deciles_ns.is_empty() {
            &whole[..]
        } else {
            &self.runs_deciles_ns
        };
        let usual = runs.iter().flatten().sum::<f64>() / runs.len() as f64;
        let sample = |deciles: &[f64; 9]| {
            let scale = deciles.iter().sum::<f64>().max(1.0) / usual.max(1.0);
            Sample {
                calls: self.calls / runs.len() as f64,
                mean_ns: self.mean() * scale,
                deciles_ns: *deciles,
                // The p99 of several runs together says nothing about any one of them.
                p99_ns: self.p99_ns.filter(|_| runs.len() == 1).unwrap_or(0.0),
                p99_within_ns: [deciles[8], self.max_ns.unwrap_or(deciles[8])],
                device_mean_ns: self.device_ns / self.calls.max(1.0) * scale,
                ..Sample::default()
            }
        };
        runs.iter().map(sample).collect()
    }
}

/// A row's runs on each rank, and under `None` those of all ranks together. Runs without calls are left out.
pub fn runs_by_rank(row: [&Entry; 2]) -> BTreeMap<Option<u64>, Runs<'_>> {
    let mut by_rank = BTreeMap::<_, Runs<'_>>::new();
    for (side, entry) in row.into_iter().enumerate() {
        for sample in entry
            .samples
            .iter()
            .filter(|sample| sample.device_calls() > 0.0)
        {
            by_rank.entry(sample.rank).or_default()[side].push(sample);
        }
    }
    by_rank
}
