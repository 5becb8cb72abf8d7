//! The figures of one row in one run, as a saved report holds them.

use super::tally::{CallTally, Timings};
use gpu_annotate_trace::Durations;
use serde::{Deserialize, Serialize};

/// The durations that 10%, 20% .. 90% of the calls stay within.
pub type Deciles = [u64; 9];

/// The deciles of a histogram.
pub fn deciles(durations: &Durations) -> Deciles {
    std::array::from_fn(|index| durations.quantile((index + 1) as f64 / 10.0))
}

/// One row in one run. It is written with integers, and read with floats.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(
    default,
    bound(
        serialize = "N: Serialize + Default + PartialEq",
        deserialize = "N: Deserialize<'de> + Default"
    )
)]
pub struct Sample<N> {
    /// The run's number, in order of time. Reports of earlier releases do not have it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<usize>,
    /// The rank, or `None` for all processes of the run together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rank: Option<u64>,
    /// The number of calls that were recorded whole.
    pub calls: N,
    pub mean_ns: N,
    pub deciles_ns: [N; 9],
    pub p99_ns: N,
    /// The order statistics that bound a 95% confidence interval for the p99.
    pub p99_within_ns: [N; 2],
    /// The mean durations in up to 16 consecutive batches of the calls.
    pub stretches_ns: Vec<N>,
    /// The device time of one call.
    pub device_mean_ns: N,
    /// The calls' device times, in batches. Earlier releases had the single kernels' times here.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub work_stretches_ns: Vec<N>,
    /// The calls' latencies, in batches. A latency lasts from when the device has finished earlier work
    /// until both the call and its own work have ended, so it does not depend on where the host waits.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub latency_stretches_ns: Vec<N>,
    /// The same calls without their waits for the device, if there were any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub less_waiting: Option<Box<Self>>,
    /// For a range in a graph's capture: the calls that had device time, with one for each replay.
    #[serde(skip_serializing_if = "is_zero")]
    pub replayed_calls: N,
    /// The longest time for which a call was open when its process ended.
    #[serde(skip_serializing_if = "is_zero")]
    pub open_ns: N,
}

fn is_zero<N: Default + PartialEq>(number: &N) -> bool {
    *number == N::default()
}

impl Sample<f64> {
    /// The host's own times, without waits for the device.
    pub fn host(&self) -> &Self {
        self.less_waiting.as_deref().unwrap_or(self)
    }

    /// The number of calls that `device_mean_ns` is the mean of.
    pub fn device_calls(&self) -> f64 {
        if self.replayed_calls > 0.0 {
            self.replayed_calls
        } else {
            self.calls
        }
    }
}

impl Sample<u64> {
    /// The sample of these calls in this run.
    pub fn new(run: usize, rank: Option<u64>, tally: &CallTally) -> Self {
        Self {
            run: Some(run),
            rank,
            device_mean_ns: tally.device_time / tally.device_calls().max(1),
            work_stretches_ns: if tally.device.has_time() {
                tally.device.means()
            } else {
                Vec::new()
            },
            latency_stretches_ns: tally.latency.means(),
            less_waiting: tally
                .less_waiting
                .as_ref()
                .map(|own| Box::new(Self::of_timings(own))),
            replayed_calls: tally.replayed_calls,
            open_ns: tally.longest_open,
            ..Self::of_timings(&tally.timings)
        }
    }

    fn of_timings(Timings { durations, batches }: &Timings) -> Self {
        let calls = durations.count();
        // Two standard errors of the quantile's position, and two calls, which dominate when calls are few.
        let margin = 2.0 * (0.99 * 0.01 / calls as f64).sqrt() + 2.0 / calls as f64;
        Self {
            calls,
            mean_ns: durations.mean(),
            deciles_ns: deciles(durations),
            p99_ns: durations.quantile(0.99),
            p99_within_ns: [0.99 - margin, 0.99 + margin].map(|at| durations.quantile(at)),
            stretches_ns: batches.means(),
            ..Self::default()
        }
    }
}
