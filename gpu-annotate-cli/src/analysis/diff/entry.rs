//! What `diff` reads of a row.

use crate::analysis::run_samples::Sample;
use anyhow::{Result, ensure};
use gpu_annotate_trace::Key;
use serde::Deserialize;

/// The numbers are floats, as tools that rewrite JSON may leave them.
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
    pub total_ns: f64,
    #[serde(default)]
    pub self_ns: f64,
    #[serde(default)]
    pub device_ns: f64,
    mean_ns: Option<f64>,
    pub p99_ns: Option<f64>,
    max_ns: Option<f64>,
    pub starved_ns: Option<f64>,
    deciles_ns: Option<[f64; 9]>,
    #[serde(default)]
    runs_deciles_ns: Vec<[f64; 9]>,
    #[serde(default)]
    pub samples: Vec<Sample<f64>>,
    pub callers: Option<Vec<Option<usize>>>,
    /// It is a kernel, whose total is the device's time.
    #[serde(skip)]
    pub is_on_device: bool,
}

impl Entry {
    pub fn key(&self) -> Key<'_> {
        Key {
            domain: self.domain.as_str().into(),
            name: self.name.as_str().into(),
            origin: self.origin.as_str().into(),
            group: self.group.as_str().into(),
        }
    }

    pub fn kind(&self) -> &str {
        if self.kind.is_empty() {
            "range"
        } else {
            &self.kind
        }
    }

    pub fn title(&self) -> String {
        if self.is_on_device {
            format!("{} ({} on the device)", self.key().title(), self.kind)
        } else if self.title.is_empty() {
            self.key().title()
        } else {
            self.title.clone()
        }
    }

    pub fn mean(&self) -> f64 {
        self.mean_ns.unwrap_or(self.total_ns / self.calls.max(1.0))
    }

    /// Checks it, and fills in what an earlier version's report lacks.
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

    /// The runs are taken to differ in all figures as they do in their deciles.
    fn samples_from_deciles(&self) -> Vec<Sample<f64>> {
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
                // That of several runs together is no one run's.
                p99_ns: self.p99_ns.filter(|_| runs.len() == 1).unwrap_or(0.0),
                p99_within_ns: [deciles[8], self.max_ns.unwrap_or(deciles[8])],
                device_mean_ns: self.device_ns / self.calls.max(1.0) * scale,
                ..Sample::default()
            }
        };
        runs.iter().map(sample).collect()
    }
}
