//! A map by an interned id. The recorder counts those from 1, and then none is hashed.

use foldhash::HashMap;

pub struct ById<V> {
    /// Those of the ids 1, 2, 3 and so on.
    in_order: Vec<V>,
    others: HashMap<u64, V>,
}

impl<V> Default for ById<V> {
    fn default() -> Self {
        Self {
            in_order: Vec::new(),
            others: HashMap::default(),
        }
    }
}

#[inline(always)]
fn index_of(id: u64) -> usize {
    usize::try_from(id.wrapping_sub(1)).unwrap_or(usize::MAX)
}

impl<V> ById<V> {
    pub fn insert(&mut self, id: u64, value: V) {
        if let Some(known) = self.get_mut(id) {
            *known = value;
        } else if index_of(id) == self.in_order.len() {
            self.in_order.push(value);
        } else {
            self.others.insert(id, value);
        }
    }

    #[inline(always)]
    pub fn get(&self, id: u64) -> Option<&V> {
        match self.in_order.get(index_of(id)) {
            None => self.others.get(&id),
            found => found,
        }
    }

    pub fn get_mut(&mut self, id: u64) -> Option<&mut V> {
        let in_order = self.in_order.get_mut(index_of(id));
        in_order.or_else(|| self.others.get_mut(&id))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        self.in_order.iter_mut().chain(self.others.values_mut())
    }
}
