//! One side of a comparison.

use super::entry::Entry;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// What `diff` reads of a report.
#[derive(Deserialize)]
pub struct Side {
    #[serde(default)]
    pub by: Vec<String>,
    pub skip: Option<String>,
    /// Once it is loaded, the device work follows them.
    pub rows: Vec<Entry>,
    #[serde(default)]
    pub kernels: Vec<Entry>,
    #[serde(default)]
    pub devices: Vec<Device>,
    #[serde(default)]
    processes: Vec<Process>,
    #[serde(default)]
    pub notes: Vec<String>,
}

#[derive(Deserialize, Serialize)]
pub struct Device {
    name: String,
    pub busy_ns: f64,
    pub late_ns: f64,
    pub queued_ns: f64,
    pub unknown_ns: f64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Process {
    rank: Option<u64>,
    ranks: Option<u64>,
    ending: String,
}

impl Side {
    /// The share of its processes that were cut off, or are missing from their job.
    pub fn share_cut_off(&self) -> f64 {
        let all = &self.processes;
        let ranks: BTreeSet<_> = all.iter().filter_map(|process| process.rank).collect();
        let size = all.iter().filter_map(|process| process.ranks).max();
        let missing = size.unwrap_or(0).saturating_sub(ranks.len() as u64) as f64;
        let is_cut = |process: &&Process| matches!(&*process.ending, "cut_off" | "ends_early");
        (all.iter().filter(is_cut).count() as f64 + missing) / (all.len() as f64 + missing).max(1.0)
    }
}
