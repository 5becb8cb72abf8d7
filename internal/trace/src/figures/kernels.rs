//! The durations of device work, by name and kind.

use super::durations::Durations;
use super::key::OTHER_NAMES;
use crate::event::WorkKind;
use rustc_hash::FxHashMap;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

/// The bytes available for names. Each name counts for 512 more than its length.
const ROOM: usize = 8 << 20;

/// The index of a kernel in one [`Kernels`] and in its clones.
#[derive(Clone, Copy)]
pub struct KernelId(u32);

#[derive(Clone)]
pub struct Kernel {
    pub kind: WorkKind,
    pub name: Arc<str>,
    pub durations: Durations,
    /// Some of the durations are copies of those in a graph's sampled replays.
    pub is_estimate: bool,
}

#[derive(Clone, Default)]
pub struct Kernels {
    all: Vec<Kernel>,
    /// By kind, and then by name.
    ids: [FxHashMap<Arc<str>, KernelId>; 3],
    used: usize,
}

impl Kernels {
    /// Returns the id for this name, or that of the row for other names if there is no room for it.
    #[inline]
    pub fn id_of(&mut self, kind: WorkKind, name: &str) -> KernelId {
        let ids = &mut self.ids[kind as usize];
        if let Some(id) = ids.get(name) {
            return *id;
        }
        self.used = self.used.saturating_add(name.len() + 512);
        let name = if self.used > ROOM { OTHER_NAMES } else { name };
        *ids.entry(name.into()).or_insert_with_key(|name| {
            self.all.push(Kernel {
                kind,
                name: Arc::clone(name),
                durations: Durations::default(),
                is_estimate: false,
            });
            KernelId(self.all.len() as u32 - 1)
        })
    }

    /// The kernels that have run, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = &Kernel> {
        self.all.iter().filter(|it| it.durations.count() > 0)
    }

    pub fn merge(&mut self, other: &Self) {
        for foreign in other.iter() {
            let id = self.id_of(foreign.kind, &foreign.name);
            self[id].durations.merge(&foreign.durations);
            self[id].is_estimate |= foreign.is_estimate;
        }
    }
}

impl Index<KernelId> for Kernels {
    type Output = Kernel;

    fn index(&self, id: KernelId) -> &Kernel {
        &self.all[id.0 as usize]
    }
}

impl IndexMut<KernelId> for Kernels {
    fn index_mut(&mut self, id: KernelId) -> &mut Kernel {
        &mut self.all[id.0 as usize]
    }
}
