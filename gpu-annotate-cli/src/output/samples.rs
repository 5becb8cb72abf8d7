//! What a saved report holds for `diff`: each row in each run and on each rank, and its callers.

pub use crate::analysis::run_samples::{Deciles, deciles};
use crate::analysis::run_samples::{RowName, Runs, Sample, without_rank};
use foldhash::HashMap;
use gpu_annotate_trace::Report;
use serde::Serialize;

/// In `runs_deciles_ns`, a run with fewer calls is left out.
const FEWEST_CALLS: u64 = 5;

/// A row's keys.
#[derive(Default, Serialize)]
pub struct ForDiff {
    /// Those of each run, if there are several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    runs_deciles_ns: Vec<Deciles>,
    samples: Vec<Sample<u64>>,
    /// The places in `rows` of the ranges directly around it. `None` stands for no range.
    callers: Vec<Option<usize>>,
}

pub struct Samples<'a> {
    runs: &'a Runs,
    places: HashMap<RowName, usize>,
}

impl<'a> Samples<'a> {
    pub fn new(runs: &'a Runs, report: &Report) -> Self {
        let names = report
            .rows
            .iter()
            .map(|row| (row.key.clone(), Some(row.kind)));
        let places = names.zip(0..).collect();
        Self { runs, places }
    }

    pub fn of(&self, name: &RowName) -> ForDiff {
        let parts = self.runs.of(name);
        let runs = parts
            .iter()
            .filter(|(rank, run)| rank.is_none() && run.calls >= FEWEST_CALLS);
        let runs: Vec<_> = runs.map(|(_, run)| deciles(&run.durations)).collect();
        let callers = self
            .runs
            .callers
            .get(&without_rank(name))
            .into_iter()
            .flatten();
        let place = |caller: &Option<RowName>| self.places.get(caller.as_ref()?).copied();
        let mut callers: Vec<_> = callers.map(place).collect();
        callers.sort_unstable();
        ForDiff {
            runs_deciles_ns: if runs.len() > 1 { runs } else { Vec::new() },
            samples: parts
                .iter()
                .map(|(rank, part)| Sample::new(*rank, part))
                .collect(),
            callers,
        }
    }
}
