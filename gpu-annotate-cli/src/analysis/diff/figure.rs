//! The figures of a row that are judged.

use crate::analysis::run_samples;
use serde::Serialize;

pub type Sample = run_samples::Sample<f64>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Figure {
    Mean,
    /// A call's mean time on the device.
    Device,
    P99,
}
