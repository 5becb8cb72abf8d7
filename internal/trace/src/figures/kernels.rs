//! The durations of device work, by name.

use super::durations::Durations;
use super::key::OTHER_NAMES;
use crate::event::WorkKind;
use rustc_hash::FxHashMap;

/// Bytes for names, each of which counts for 512 more than its length.
const ROOM: usize = 8 << 20;

const KINDS: [WorkKind; 3] = [WorkKind::Kernel, WorkKind::Copy, WorkKind::Memset];

#[derive(Clone, Default)]
pub struct Kernels {
    by_kind: [FxHashMap<String, Durations>; KINDS.len()],
    used: usize,
}

impl Kernels {
    /// Changes the durations of this name, or of the other names if there is no room for it.
    #[inline]
    pub fn update(&mut self, kind: WorkKind, name: &str, change: impl FnOnce(&mut Durations)) {
        let by_name = &mut self.by_kind[kind as usize];
        if let Some(durations) = by_name.get_mut(name) {
            return change(durations);
        }
        self.used = self.used.saturating_add(name.len() + 512);
        let name = if self.used > ROOM { OTHER_NAMES } else { name };
        change(by_name.entry(name.into()).or_default());
    }

    /// In no order.
    pub fn iter(&self) -> impl Iterator<Item = (WorkKind, &str, &Durations)> {
        KINDS.into_iter().flat_map(|kind| {
            let by_name = self.by_kind[kind as usize].iter();
            by_name.map(move |(name, durations)| (kind, name.as_str(), durations))
        })
    }

    pub fn merge(&mut self, other: &Self) {
        for (kind, name, foreign) in other.iter() {
            self.update(kind, name, |durations| durations.merge(foreign));
        }
    }
}
