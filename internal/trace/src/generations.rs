//! A map by id that forgets its oldest entries in bulk.

use rustc_hash::FxHashMap;

/// Two generations of entries. An entry survives one ageing of the map, and is dropped at the
/// second.
#[derive(Clone)]
pub struct Generations<V> {
    newer: FxHashMap<u64, V>,
    older: FxHashMap<u64, V>,
}

impl<V> Default for Generations<V> {
    fn default() -> Self {
        Self {
            newer: FxHashMap::default(),
            older: FxHashMap::default(),
        }
    }
}

impl<V> Generations<V> {
    pub fn insert(&mut self, id: u64, value: V) {
        self.newer.insert(id, value);
    }

    /// Inserts an entry, and first ages the map if `limit` entries have come since it last aged.
    /// Returns how many entries were forgotten.
    #[inline]
    pub fn insert_within(&mut self, limit: usize, id: u64, value: V) -> usize {
        let mut forgotten = 0;
        if self.newer.len() >= limit {
            forgotten = self.older.len();
            // The oldest table is used again, since growing a new one would rehash every entry.
            self.older.clear();
            std::mem::swap(&mut self.older, &mut self.newer);
        }
        self.newer.insert(id, value);
        forgotten
    }

    #[inline]
    pub fn get(&self, id: u64) -> Option<&V> {
        self.newer.get(&id).or_else(|| self.older.get(&id))
    }

    /// Looks an entry up, and lets it survive the next ageing.
    #[inline]
    pub fn refresh(&mut self, id: u64) -> Option<&V> {
        if !self.older.is_empty() {
            if let Some(value) = self.older.remove(&id) {
                self.newer.entry(id).or_insert(value);
            }
        }
        self.newer.get(&id)
    }

    #[inline(always)]
    pub fn remove(&mut self, id: u64) -> Option<V> {
        // An empty map would still hash the id.
        let maps = [&mut self.newer, &mut self.older].into_iter();
        maps.filter(|map| !map.is_empty())
            .find_map(|map| map.remove(&id))
    }

    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.older.values().chain(self.newer.values())
    }

    /// Forgets the entries that were there at the previous call.
    pub fn age(&mut self) {
        self.older = std::mem::take(&mut self.newer);
    }
}
