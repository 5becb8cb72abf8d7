//! The keys that a JSON report holds for `diff`.

pub use crate::analysis::run_samples::{Deciles, deciles};
use crate::analysis::run_samples::{RowName, RowSamples, Runs};
use crate::model::ProcessInfo;
use foldhash::HashMap;
use gpu_annotate_trace::Report;
use serde::Serialize;

/// The keys of one row.
#[derive(Default, Serialize)]
pub struct ForDiff {
    #[serde(flatten)]
    samples: RowSamples,
    /// The indices in `rows` of the ranges directly around this row, with `None` for no range.
    callers: Vec<Option<usize>>,
}

/// The keys of the top level.
#[derive(Serialize)]
pub struct RunFigures {
    /// A ring or several captures left parts of some process's life unrecorded, so its duration says
    /// nothing about the calls in the report.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    has_gaps: bool,
}

impl RunFigures {
    pub fn new(processes: &[ProcessInfo]) -> Self {
        let has_gaps = |process: &ProcessInfo| process.captures > 1 || !process.reaches.is_empty();
        Self {
            has_gaps: processes.iter().any(has_gaps),
        }
    }
}

/// Finds the keys of each row of a report.
pub struct Samples<'a> {
    runs: &'a Runs,
    run_numbers: Vec<usize>,
    /// The index of each range in the report's rows.
    indices: HashMap<RowName, usize>,
}

impl<'a> Samples<'a> {
    pub fn new(runs: &'a Runs, report: &Report) -> Self {
        let names = report
            .rows
            .iter()
            .map(|row| (row.key.clone(), Some(row.kind)));
        Self {
            runs,
            run_numbers: runs.numbers(),
            indices: names.zip(0..).collect(),
        }
    }

    /// The keys of the row with this name.
    pub fn of(&self, name: &RowName) -> ForDiff {
        let index = |caller: &Option<RowName>| self.indices.get(caller.as_ref()?).copied();
        let mut callers: Vec<_> = self
            .runs
            .callers
            .get(name)
            .into_iter()
            .flatten()
            .map(index)
            .collect();
        callers.sort_unstable();
        ForDiff {
            samples: self.runs.samples(name, &self.run_numbers),
            callers,
        }
    }
}
