//! The row that an event belongs to.

use super::groups::Groups;
use crate::analysis::query::{By, Query};
use crate::model::ProcessInfo;
use crate::model::{Annotation, Thread};
use foldhash::HashMap;
use gpu_annotate_trace::{Key, RowId, ThreadFigures};

/// Maximum size of the cache of fingerprints. Each entry counts [`ENTRY_BYTES`] beyond its length.
const ROOM_FOR_FINGERPRINTS: usize = 256 << 10;
const ENTRY_BYTES: usize = 48;

/// Finds the rows of annotations in one [`ThreadFigures`]. It caches them, since building a key is
/// slow.
pub struct RowFinder<'a> {
    by: &'a [By],
    groups: Groups,
    /// The rows that depend only on the label, by the label's id.
    by_label: HashMap<u32, RowId>,
    /// The other rows, by a fingerprint of everything that decides the row.
    by_fingerprint: HashMap<Box<[u8]>, RowId>,
    room: usize,
    /// A buffer that is reused for each event.
    fingerprint: Vec<u8>,
}

impl<'a> RowFinder<'a> {
    pub fn new(query: &'a Query, process: &ProcessInfo) -> Self {
        Self {
            by: &query.by,
            groups: Groups::new(query.by.clone(), process.short_title()),
            by_label: HashMap::default(),
            by_fingerprint: HashMap::default(),
            room: ROOM_FOR_FINGERPRINTS,
            fingerprint: Vec::new(),
        }
    }

    #[inline]
    pub fn row(&mut self, thread: &Thread, of: &Annotation<'_>, rows: &mut ThreadFigures) -> RowId {
        match self.by_label.get(&of.label.id) {
            Some(row) => *row,
            None => self.row_by_fingerprint(thread, of, rows),
        }
    }

    #[inline(never)]
    fn row_by_fingerprint(
        &mut self,
        thread: &Thread,
        of: &Annotation<'_>,
        rows: &mut ThreadFigures,
    ) -> RowId {
        if self.by.iter().all(|by| *by == By::Rank) && !of.label.is_unnamed {
            let row = self.find(thread, of, rows);
            return *self.by_label.entry(of.label.id).or_insert(row);
        }
        self.take_fingerprint(thread, of);
        if let Some(row) = self.by_fingerprint.get(&self.fingerprint[..]) {
            return *row;
        }
        let row = self.find(thread, of, rows);
        if let Some(room) = self.room.checked_sub(self.fingerprint.len() + ENTRY_BYTES) {
            self.by_fingerprint.insert(self.fingerprint[..].into(), row);
            self.room = room;
        }
        row
    }

    /// Fills `fingerprint` with bytes that are equal for two events only if their rows are.
    fn take_fingerprint(&mut self, thread: &Thread, of: &Annotation<'_>) {
        let bytes = &mut self.fingerprint;
        bytes.clear();
        bytes.extend_from_slice(&of.label.id.to_le_bytes());
        let mut add = |part: Option<&[u8]>| {
            let length = part.map_or(u32::MAX, |part| part.len() as u32);
            bytes.extend_from_slice(&length.to_le_bytes());
            bytes.extend_from_slice(part.unwrap_or_default());
        };
        if of.label.is_unnamed {
            add(of.name);
        }
        for by in self.by {
            match by {
                By::Rank => {}
                By::Thread => add(Some(thread.title.as_bytes())),
                By::Name => add(of.name),
                By::Field(field) => add(of.fields.encoded_value(field)),
            }
        }
    }

    fn find(&mut self, thread: &Thread, of: &Annotation<'_>, rows: &mut ThreadFigures) -> RowId {
        let label = of.label;
        let has_own_name = label.is_unnamed && of.name.is_some();
        let formatted_name = of.name.filter(|_| !has_own_name);
        let key = Key {
            domain: label.domain.as_str().into(),
            name: of.row_name(),
            origin: if has_own_name { "" } else { &label.origin }.into(),
            group: self.groups.of(thread, formatted_name, of.fields).into(),
        };
        let groups_are_endless = self
            .by
            .iter()
            .any(|by| matches!(by, By::Name | By::Field(_)));
        match has_own_name || groups_are_endless && !key.group.is_empty() {
            true => rows.run_time_row(&key),
            false => rows.row(&key),
        }
    }
}
