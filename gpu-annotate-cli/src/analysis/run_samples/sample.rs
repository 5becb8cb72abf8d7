//! The figures of one row in one run, as a saved report holds them.

use super::runs::Part;
use gpu_annotate_trace::Durations;
use serde::{Deserialize, Serialize};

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

impl Sample<u64> {
    pub fn new(rank: Option<u64>, part: &Part) -> Self {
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
