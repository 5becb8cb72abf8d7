//! One side of a comparison: the parts of a JSON report that `diff` reads.

use super::entry::Entry;
use crate::analysis::run_samples::Lifetime;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The old or the new side. Every key but `rows` may be missing, as in reports of earlier releases.
#[derive(Deserialize)]
pub struct Side {
    #[serde(default)]
    pub by: Vec<String>,
    pub skip: Option<String>,
    /// The ranges and marks. Once the side is loaded, the kernels follow them.
    pub rows: Vec<Entry>,
    #[serde(default)]
    pub kernels: Vec<Entry>,
    #[serde(default)]
    pub devices: Vec<Device>,
    #[serde(default)]
    pub processes: Vec<RecordedProcess>,
    #[serde(default)]
    pub caveats: Caveats,
    #[serde(default)]
    pub notes: Vec<String>,
    #[serde(default)]
    pub waits: Vec<Wait>,
    pub overview: Option<Overview>,
    /// A ring or several captures left parts of some process's life unrecorded.
    #[serde(default)]
    pub has_gaps: bool,
}

/// How one device spent its time.
#[derive(Deserialize, Serialize)]
pub struct Device {
    name: String,
    pub busy_ns: f64,
    pub late_ns: f64,
    pub queued_ns: f64,
    pub unknown_ns: f64,
}

/// One process of one run.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RecordedProcess {
    pub rank: Option<u64>,
    /// The size of its job, if the launcher gave it.
    pub ranks: Option<u64>,

    pid: f64,
    began_ns: f64,
    ended_ns: f64,
    ending: String,
}

/// What the recording lacks.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Caveats {
    /// The number of lost events, by cause.
    pub lost: BTreeMap<String, f64>,
    pub paused_ns: f64,
    /// The number of launches whose work is not in the recording.
    pub never_finished_work: f64,
    pub invalid_work: f64,
}

/// The time that one range spent waiting for the device in one CUDA function.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Wait {
    /// The range's title.
    pub name: String,
    pub total_ns: f64,
}

/// The program's repeated step, as `report` finds it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Overview {
    /// The title of the step's row.
    pub step: Option<String>,
    /// The duration of the median step.
    pub step_ns: f64,
    pub mean_step_ns: f64,
}

impl RecordedProcess {
    /// Whether the recording stops before the process did.
    pub fn is_cut_off(&self) -> bool {
        matches!(&*self.ending, "cut_off" | "ends_early")
    }

    pub fn lifetime(&self) -> Lifetime<'static> {
        Lifetime {
            rank: self.rank,
            pid: self.pid as u64,
            began: self.began_ns as u64,
            ended: self.ended_ns as u64,
            file: None,
        }
    }
}

impl Side {
    /// The number of runs, which is at least 1.
    pub fn runs(&self) -> usize {
        let of_row = |row: &Entry| {
            let runs = row.whole_runs();
            let numbered = runs.iter().filter_map(|run| run.run).max();
            runs.len()
                .max(numbered.map_or(0, |last| last.saturating_add(1)))
        };
        self.rows.iter().map(of_row).max().unwrap_or(0).max(1)
    }

    /// Whether the side was saved by a release that knew no waits, helper threads or graph captures.
    pub fn is_from_earlier_release(&self) -> bool {
        let mut samples = self
            .rows
            .iter()
            .filter(|row| !row.is_mark())
            .flat_map(|row| &row.samples);
        samples.all(|sample| sample.run.is_none())
    }

    /// If only one side is from an earlier release, takes out of the other what that release did not
    /// count, so that like is compared with like.
    pub fn reconcile(old: &mut Self, new: &mut Self) {
        let later = match [&old, &new].map(|side| side.is_from_earlier_release()) {
            [true, false] => new,
            [false, true] => old,
            _ => return,
        };
        later
            .rows
            .iter_mut()
            .for_each(Entry::drop_indirect_device_time);
    }

    /// The kernels, copies and memsets.
    pub fn device_rows(&self) -> impl Iterator<Item = &Entry> {
        self.rows.iter().filter(|row| row.is_on_device)
    }
}
