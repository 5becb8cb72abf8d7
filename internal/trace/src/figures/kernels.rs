//! The durations of device work, by name.

use super::durations::Durations;
use super::key::OTHER_NAMES;
use crate::event::WorkKind;
use std::collections::BTreeMap;

/// Bytes for names, each of which counts for 512 more than its length.
const ROOM: usize = 8 << 20;

#[derive(Clone, Default)]
pub struct Kernels {
    pub by_kind: BTreeMap<WorkKind, BTreeMap<String, Durations>>,
    used: usize,
}

impl Kernels {
    /// Changes the durations of this name, or of the other names if there is no room for it.
    pub fn update(&mut self, kind: WorkKind, name: &str, change: impl FnOnce(&mut Durations)) {
        let by_name = self.by_kind.entry(kind).or_default();
        if let Some(durations) = by_name.get_mut(name) {
            return change(durations);
        }
        self.used = self.used.saturating_add(name.len() + 512);
        let name = if self.used > ROOM { OTHER_NAMES } else { name };
        change(by_name.entry(name.into()).or_default());
    }

    pub fn merge(&mut self, other: &Self) {
        for (kind, by_name) in &other.by_kind {
            for (name, foreign) in by_name {
                self.update(*kind, name, |durations| durations.merge(foreign));
            }
        }
    }
}
