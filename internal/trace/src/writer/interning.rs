//! Interned strings, which a sequence defines once and then refers to by id.

use super::buffer::write_packet;
use crate::format::{entry, packet};
use crate::wire::Wire;
use rustc_hash::FxHashMap;

/// A cache of labels is emptied once its entries weigh this much, which bounds a writer's memory.
const MOST_WEIGHT: usize = 4 << 20;
/// Roughly how many bytes an entry takes besides its text.
const ENTRY_WEIGHT: usize = 256;

/// Writes one entry of a table in `InternedData`. Only a source location has a line.
pub fn write_entry(out: &mut Vec<u8>, table: u32, id: u64, text: &str, line: Option<u32>) {
    out.message(table, |out| {
        out.number(entry::ID, id);
        out.text(entry::TEXT, text);
        if let Some(line) = line {
            out.number(entry::LINE, line.into());
        }
    });
}

/// Appends a packet that interns one string. `extra` has the fields that we store with it, if any.
pub fn intern(out: &mut Vec<u8>, sequence: u32, (table, id): (u32, u64), text: &str, extra: &[u8]) {
    write_packet(out, sequence, |out| {
        out.message(packet::INTERNED, |out| {
            write_entry(out, table, id, text, None)
        });
        if !extra.is_empty() {
            out.message(packet::EXTRA, |out| out.put(extra));
        }
    });
}

/// An estimate of the memory that a cache of labels takes.
#[derive(Default)]
pub struct Weight(usize);

impl Weight {
    /// Counts an entry that holds so many bytes of text.
    pub fn add(&mut self, text_length: usize) {
        self.0 += ENTRY_WEIGHT + text_length;
    }

    /// Whether the cache should be emptied.
    pub fn is_excessive(&self) -> bool {
        self.0 > MOST_WEIGHT
    }
}

/// The ids of the strings that a sequence has interned in one table.
#[derive(Default)]
pub struct InternedIds {
    ids: FxHashMap<Box<str>, u64>,
    pub weight: Weight,
}

impl InternedIds {
    /// Returns the id of a string. If it has none yet, `define` is given an unused one, counted from
    /// 1, and returns the id under which it has interned the string.
    #[inline]
    pub fn get_or_define(&mut self, text: &str, define: impl FnOnce(u64) -> u64) -> u64 {
        if let Some(id) = self.ids.get(text) {
            return *id;
        }
        let id = define(self.ids.len() as u64 + 1);
        self.ids.insert(text.into(), id);
        self.weight.add(text.len());
        id
    }
}
