//! The map from the engine's label ids to the trace writer's, for one thread.

use gpu_annotate_trace::LabelId;
use rustc_hash::FxHashMap;

const RECENT: usize = 32;

/// The labels that a thread has used. It is a hash map, since a table indexed by label id would
/// grow with names times threads.
pub struct KnownLabels {
    /// A direct-mapped cache in front of `all`. Hashing took a tenth of a range's instructions.
    recent: [Option<(u32, LabelId)>; RECENT],
    all: FxHashMap<u32, LabelId>,
}

impl KnownLabels {
    pub fn new() -> Self {
        Self {
            recent: [None; RECENT],
            all: FxHashMap::default(),
        }
    }

    #[inline(always)]
    pub fn get(&mut self, id: u32) -> Option<LabelId> {
        match self.recent[id as usize % RECENT] {
            Some((recent, label)) if recent == id => Some(label),
            _ => self.look_up(id),
        }
    }

    #[inline(never)]
    fn look_up(&mut self, id: u32) -> Option<LabelId> {
        let label = *self.all.get(&id)?;
        self.recent[id as usize % RECENT] = Some((id, label));
        Some(label)
    }

    pub fn insert(&mut self, id: u32, label: LabelId) {
        self.all.insert(id, label);
    }
}
