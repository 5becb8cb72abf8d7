//! A thread's interned names, and the row that each of its events belongs to.

use super::by_id::ById;
use super::groups::Groups;
use super::tracks::Counter;
use crate::file::event::Event;
use crate::file::wire::Message;
use foldhash::HashMap;
use gpu_annotate_trace::format::{entry, extra, interned};
use gpu_annotate_trace::{Key, RowId, ThreadFigures};
use std::borrow::Cow;

/// Push/pop ranges and marks count in their thread's figures, start/end ranges in the process's.
#[derive(Clone, Copy)]
pub enum Owner {
    Thread,
    Process,
}

struct Label {
    name: String,
    origin: String,
    /// Each name of its events has a row.
    is_unnamed: bool,
    /// For each [`Owner`], the row of all its events, if they share one that is known.
    rows: [Option<RowId>; 2],
    /// For when they do not.
    rows_by_fingerprint: [Fingerprints; 2],
}

/// Rows by what tells their events apart. Making a key takes longer than all else.
type Fingerprints = HashMap<Box<[u8]>, RowId>;

/// So many bytes of a thread's fingerprints are kept, each with [`ENTRY_BYTES`] more.
const ROOM_FOR_FINGERPRINTS: usize = 256 << 10;
const ENTRY_BYTES: usize = 48;

pub struct Labels<'a> {
    pub groups: Groups<'a>,
    domains: HashMap<u64, String>,
    labels: ById<Label>,
    /// For events that have no label, by their domain's id.
    unlabelled: HashMap<Option<u64>, [Fingerprints; 2]>,
    room: usize,
    /// By the counter's track.
    counter_rows: HashMap<u64, RowId>,
    /// Reused for each event.
    scratch: Vec<u8>,
}

impl<'a> Labels<'a> {
    pub fn new(groups: Groups<'a>) -> Self {
        Self {
            groups,
            domains: HashMap::default(),
            labels: ById::default(),
            unlabelled: HashMap::default(),
            room: ROOM_FOR_FINGERPRINTS,
            counter_rows: HashMap::default(),
            scratch: Vec::new(),
        }
    }

    pub fn intern(&mut self, tables: Message<'_>, more: Message<'_>) {
        let entries = |table| {
            let entries = tables.messages(table);
            entries.map(|found| {
                (
                    found.number(entry::ID).unwrap_or(0),
                    found.string(entry::TEXT),
                )
            })
        };
        self.domains.extend(entries(interned::CATEGORY));
        for (id, name) in entries(interned::NAME) {
            let label = Label {
                // Version 1 had no flag for it.
                is_unnamed: name.is_empty() || more.flag(extra::IS_UNNAMED),
                origin: more.string(extra::ORIGIN),
                name,
                rows: [None; 2],
                rows_by_fingerprint: Default::default(),
            };
            self.labels.insert(id, label);
        }
    }

    /// Rows' keys may hold the thread's title, so they are looked up anew.
    pub fn set_thread_title(&mut self, title: String) {
        self.groups.thread = title;
        for label in self.labels.values_mut() {
            label.rows = [None; 2];
            label.rows_by_fingerprint = Default::default();
        }
        self.counter_rows.clear();
        self.unlabelled.clear();
        self.room = ROOM_FOR_FINGERPRINTS;
    }

    /// The event's name as a timeline shows it.
    pub fn name_of<'b>(&'b self, event: &Event<'b>) -> Cow<'b, str> {
        let label = event.label.and_then(|id| self.labels.get(id));
        match event.name {
            Some(name) => String::from_utf8_lossy(name),
            None => label.map_or("", |label| &label.name).into(),
        }
    }

    /// Samples have no fields and no names of their own, so all of a track's are in one group.
    #[inline]
    pub fn counter_row(
        &mut self,
        track: u64,
        counter: &Counter,
        figures: &mut ThreadFigures,
    ) -> RowId {
        *self.counter_rows.entry(track).or_insert_with(|| {
            let row = figures.row(&Key {
                domain: counter.domain.as_str().into(),
                name: counter.name.as_str().into(),
                group: self.groups.of(&Event::default(), None).into(),
                ..Key::default()
            });
            figures.set_unit(row, &counter.unit);
            row
        })
    }

    #[inline(always)]
    pub fn row(&mut self, event: &Event<'_>, owner: Owner, figures: &mut ThreadFigures) -> RowId {
        let label = event.label.and_then(|id| self.labels.get(id));
        match label.and_then(|label| label.rows[owner as usize]) {
            Some(row) => row,
            None => self.row_by_fingerprint(*event, owner, figures),
        }
    }

    #[inline(never)]
    fn row_by_fingerprint(
        &mut self,
        event: Event<'_>,
        owner: Owner,
        figures: &mut ThreadFigures,
    ) -> RowId {
        let label = event.label.and_then(|id| self.labels.get(id));
        let (is_unnamed, known) = match label {
            Some(label) => (label.is_unnamed, Some(&label.rows_by_fingerprint)),
            None => (true, self.unlabelled.get(&event.domain)),
        };
        let fingerprint = self
            .groups
            .fingerprint(&event, is_unnamed, &mut self.scratch);
        if let Some(row) = known.and_then(|known| known[owner as usize].get(fingerprint)) {
            return *row;
        }
        let room = self.room.checked_sub(fingerprint.len() + ENTRY_BYTES);
        let kept = room.map(|room| (room, fingerprint.into()));
        let row = self.find_row(&event, owner, figures);
        if let Some((room, fingerprint)) = kept {
            let known = match event.label.and_then(|id| self.labels.get_mut(id)) {
                Some(label) => &mut label.rows_by_fingerprint,
                None => self.unlabelled.entry(event.domain).or_default(),
            };
            known[owner as usize].insert(fingerprint, row);
            self.room = room;
        }
        row
    }

    #[inline(never)]
    fn find_row(&mut self, event: &Event<'_>, owner: Owner, figures: &mut ThreadFigures) -> RowId {
        let domain = event.domain.and_then(|id| self.domains.get(&id));
        let domain = domain.map_or("", String::as_str).into();
        let label = event.label.and_then(|id| self.labels.get_mut(id));
        let has_own_row = |label: &Label| label.is_unnamed && event.name.is_some();
        let Some(label) = label.filter(|label| !has_own_row(label)) else {
            return figures.run_time_row(&Key {
                domain,
                name: String::from_utf8_lossy(event.name.unwrap_or_default()),
                group: self.groups.of(event, None).into(),
                ..Key::default()
            });
        };

        let groups_vary = self.groups.vary();
        let key = Key {
            domain,
            name: label.name.as_str().into(),
            origin: label.origin.as_str().into(),
            group: self.groups.of(event, event.name).into(),
        };
        if groups_vary && !key.group.is_empty() {
            return figures.run_time_row(&key);
        }
        let row = figures.row(&key);
        if !groups_vary && !label.is_unnamed {
            label.rows[owner as usize] = Some(row);
        }
        row
    }
}
