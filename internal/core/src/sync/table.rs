//! A lock-free table of `'static` references by id, whose contents survive a fork.

use super::slot::Slot;

/// A growable array of references. Row `n` holds the 2^n ids from 2^n up, and is allocated when the
/// first of them is set, so no entry ever moves.
pub struct Table<T: 'static>([Slot<Vec<Slot<T>>>; 32]);

fn row_and_column(id: u32) -> (usize, usize) {
    let row = id.max(1).ilog2();
    (row as usize, id.saturating_sub(1 << row) as usize)
}

impl<T> Table<T> {
    pub const fn empty() -> Self {
        Self([const { Slot::empty() }; 32])
    }

    /// Returns the entry for `id`, if it has been set. Ids start at 1.
    #[inline]
    pub fn get(&self, id: u32) -> Option<&'static T> {
        let (row, column) = row_and_column(id);
        self.0[row].get()?.get(column)?.get()
    }

    pub fn set(&self, id: u32, value: &'static T) {
        let (row, column) = row_and_column(id);
        let slots = self.0[row].get_or_set(|| {
            let slots = (0..1usize << row).map(|_| Slot::empty()).collect();
            Box::leak(Box::new(slots))
        });
        slots[column].set(value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_number_has_a_place_of_its_own() {
        let table = Table::empty();
        for id in (1..300).rev().filter(|id| id % 7 != 0) {
            table.set(id, Box::leak(Box::new(id)));
        }
        for id in 1..300 {
            assert_eq!(table.get(id).copied(), (id % 7 != 0).then_some(id));
        }
        assert_eq!(table.get(u32::MAX), None);
    }
}
