//! What a saved report holds for `diff`: each row in each run and on each rank, and its callers.

use crate::analysis::run_samples::{Part, RowName, Runs, without_rank};
use foldhash::HashMap;
use gpu_annotate_trace::{Durations, Report};
use serde::{Deserialize, Serialize};

/// In `runs_deciles_ns`, a run with fewer calls is left out.
const FEWEST_CALLS: u64 = 5;

/// The durations that 10%, 20% .. 90% of the calls stay within.
pub type Deciles = [u64; 9];

pub fn deciles(durations: &Durations) -> Deciles {
    std::array::from_fn(|index| durations.quantile((index + 1) as f64 / 10.0))
}

/// A row in one run. It is written with integers, and read with floats.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, bound(deserialize = "N: Deserialize<'de> + Default"))]
pub struct Sample<N> {
    /// Without one, it is of the whole run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rank: Option<u64>,
    pub calls: N,
    pub mean_ns: N,
    pub deciles_ns: [N; 9],
    pub p99_ns: N,
    /// The order statistics that bound it.
    pub p99_within_ns: [N; 2],
    /// The mean durations in up to 16 stretches of the calls, in their order.
    pub stretches_ns: Vec<N>,
    /// For each call.
    pub device_mean_ns: N,
    /// Those of the pieces of work that were launched inside it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub work_stretches_ns: Vec<N>,
}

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

impl Sample<u64> {
    fn new(rank: Option<u64>, part: &Part) -> Self {
        let (durations, calls) = (&part.durations, part.durations.count());
        // Two standard errors, and two calls, which is most of it where they are few.
        let margin = 2.0 * (0.99 * 0.01 / calls as f64).sqrt() + 2.0 / calls as f64;
        Self {
            rank,
            calls,
            mean_ns: durations.mean(),
            deciles_ns: deciles(durations),
            p99_ns: durations.quantile(0.99),
            p99_within_ns: [0.99 - margin, 0.99 + margin].map(|at| durations.quantile(at)),
            stretches_ns: part.course.calls.means(),
            device_mean_ns: part.device_time / part.calls.max(1),
            work_stretches_ns: part.course.work.means(),
        }
    }
}
