//! The table of rows, with bounded room for the keys that are made at run time.

use super::key::{Key, PackedKey, RowId};
use super::refused::RefusedKeys;
use super::tally::Tally;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;
use std::ops::{Index, IndexMut};

#[derive(Clone)]
pub struct Entry {
    key: PackedKey,
    pub tally: Tally,
    /// The row of this key without its origin, which may be this row itself.
    pub name_row: RowId,
    /// Whether the key was made at run time, so that there may be any number of keys like it.
    is_run_time: bool,
}

impl Entry {
    #[inline]
    pub fn key(&self) -> Key<'_> {
        self.key.get()
    }
}

#[derive(Clone)]
pub struct Rows {
    entries: Vec<Entry>,
    /// The rows by their keys' hashes, with linear probing. That way no key is stored twice.
    ids: FxHashMap<u32, RowId>,
    room: usize,
    refused: RefusedKeys,
}

impl Rows {
    pub fn new(room: usize) -> Self {
        Self {
            entries: Vec::new(),
            ids: FxHashMap::default(),
            room,
            refused: RefusedKeys::default(),
        }
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn has_refused(&self) -> bool {
        !self.refused.is_empty()
    }

    /// Returns the key's row, or else the free slot for it in `ids`.
    fn search(&self, key: &Key<'_>) -> Result<RowId, u32> {
        let mut place = FxBuildHasher.hash_one(key) as u32;
        loop {
            match self.ids.get(&place) {
                Some(row) if self[*row].key() == *key => return Ok(*row),
                Some(_) => place = place.wrapping_add(1),
                None => return Err(place),
            }
        }
    }

    fn find(&self, key: &Key<'_>) -> Option<RowId> {
        self.search(key).ok()
    }

    pub fn row(&mut self, key: &Key<'_>) -> RowId {
        self.find(key).unwrap_or_else(|| self.insert(key, false))
    }

    /// Returns the row for a key that was made at run time. If there is no room for it, that is a
    /// shared row.
    pub fn run_time_row(&mut self, key: &Key<'_>) -> RowId {
        if let Some(row) = self.find(key) {
            return row;
        }
        if let Some(room) = self.room.checked_sub(key.weight()) {
            self.room = room;
            return self.insert(key, true);
        }
        self.refused.add(key);
        if key.group.is_empty() {
            self.row(&key.among_other_names())
        } else {
            self.row(&key.among_other_values())
        }
    }

    /// Returns the run-time row for the key of `row` with another name.
    pub fn named_row(&mut self, row: RowId, name: &str) -> RowId {
        let key = Key {
            name: name.into(),
            ..self[row].key()
        };
        if let Some(known) = self.find(&key) {
            return known;
        }
        let key = key.to_static();
        self.run_time_row(&key)
    }

    /// Returns this table's row for the key of a row in another table.
    pub fn adopt(&mut self, foreign: &Entry) -> RowId {
        if foreign.is_run_time {
            self.run_time_row(&foreign.key())
        } else {
            self.row(&foreign.key())
        }
    }

    #[cold]
    fn insert(&mut self, key: &Key<'_>, is_run_time: bool) -> RowId {
        let name_row = (!key.origin.is_empty()).then(|| self.row(&key.without_origin()));
        let id = RowId(self.entries.len() as u32);
        if let Err(place) = self.search(key) {
            self.ids.insert(place, id);
        }
        let mut tally = Tally::default();
        if self.refused.may_hold(key) {
            tally.rare_mut().is_incomplete = true;
        }
        self.entries.push(Entry {
            key: PackedKey::new(key),
            tally,
            name_row: name_row.unwrap_or(id),
            is_run_time,
        });
        id
    }

    /// Adds another table's tallies, and returns this table's row for each of its rows.
    pub fn merge(&mut self, other: &Self) -> Vec<RowId> {
        let mut adopted = Vec::with_capacity(other.entries.len());
        for foreign in &other.entries {
            let row = self.adopt(foreign);
            self[row].tally.merge(&foreign.tally);
            adopted.push(row);
        }
        if other.has_refused() {
            for entry in &mut self.entries {
                let key = entry.key();
                if other.find(&key).is_none() && other.refused.may_hold(&key) {
                    entry.tally.rare_mut().is_incomplete = true;
                }
            }
            self.refused.merge(&other.refused);
        }
        adopted
    }
}

impl Index<RowId> for Rows {
    type Output = Entry;

    #[inline(always)]
    fn index(&self, row: RowId) -> &Entry {
        &self.entries[row.0 as usize]
    }
}

impl IndexMut<RowId> for Rows {
    #[inline(always)]
    fn index_mut(&mut self, row: RowId) -> &mut Entry {
        &mut self.entries[row.0 as usize]
    }
}
