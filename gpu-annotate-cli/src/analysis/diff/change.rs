//! One row of a comparison.

use super::entry::Entry;
use super::pairs::Pair;
use super::verdict::{Moved, Verdict};

/// A row of either run, with its twin in the other.
pub struct Change<'a> {
    pub rows: Pair<'a>,
    pub verdict: Verdict,
    pub moved: Vec<Moved>,
}

impl Change<'_> {
    pub fn entry(&self) -> &Entry {
        self.rows[1].or(self.rows[0]).expect("a change has a side")
    }

    pub fn growth(&self, figure: fn(&Entry) -> f64) -> f64 {
        self.rows[1].map_or(0.0, figure) - self.rows[0].map_or(0.0, figure)
    }

    pub fn size(&self) -> f64 {
        let on_host = self.growth(|entry| entry.total_ns);
        let on_device = self.growth(|entry| entry.device_ns);
        on_host.abs().max(on_device.abs())
    }
}
