//! The recorder's figures, and beside them the amounts of `--rate`.

use super::Query;
use crate::events::Fields;
use foldhash::HashMap;
use gpu_annotate_trace::{Figures, Key, RowId, RowKind, ThreadFigures};
use std::collections::BTreeSet;

/// So many fields' names are kept, to suggest them.
const MOST_FIELDS: usize = 200;

/// The sum of a field, and the time that the calls took which had it.
#[derive(Clone, Copy, Default)]
pub struct Amount {
    pub sum: f64,
    pub time: u64,
}

impl Amount {
    pub fn add(&mut self, other: Self) {
        self.sum += other.sum;
        self.time = self.time.saturating_add(other.time);
    }

    pub fn per_second(self) -> Option<f64> {
        (self.time > 0).then(|| self.sum * 1e9 / self.time as f64)
    }
}

/// What is being added up for one thread, or for one process's start/end ranges.
pub struct Tally {
    pub figures: ThreadFigures,
    /// By the row's index, for each of [`KINDS`].
    amounts: Vec<[Option<(RowId, Amount)>; 3]>,
}

const KINDS: [RowKind; 3] = [RowKind::Nested, RowKind::Overlapping, RowKind::Mark];

impl Tally {
    pub fn new(query: &Query) -> Self {
        Self {
            figures: ThreadFigures::new(query.options()),
            amounts: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn add_amount(&mut self, row: RowId, kind: RowKind, sum: Option<f64>, time: u64) {
        let Some(sum) = sum else {
            return;
        };
        if self.amounts.len() <= row.index() {
            self.amounts.resize(row.index() + 1, [None; 3]);
        }
        for (of_kind, place) in KINDS.into_iter().zip(&mut self.amounts[row.index()]) {
            if of_kind == kind {
                let (_, amount) = place.get_or_insert((row, Amount::default()));
                amount.add(Amount { sum, time });
            }
        }
    }
}

/// The finished tallies of any threads and processes.
pub struct Sums {
    pub figures: Figures,
    pub amounts: HashMap<(Key<'static>, RowKind), Amount>,
    /// By the work's name.
    pub device_amounts: HashMap<String, Amount>,
    /// The names of the events' fields, if the query is about any.
    pub fields: BTreeSet<String>,
}

impl Sums {
    pub fn new(query: &Query) -> Self {
        Self {
            figures: Figures::new(query.options()),
            amounts: HashMap::default(),
            device_amounts: HashMap::default(),
            fields: BTreeSet::new(),
        }
    }

    /// Says whether each field that the query names has now been seen.
    #[cold]
    pub fn notice_fields(&mut self, fields: Fields<'_>, query: &Query) -> bool {
        for (name, _) in fields.iter() {
            let is_asked_for = query.fields().any(|field| *field == name);
            let has_room = self.fields.len() < MOST_FIELDS;
            if (is_asked_for || has_room) && !self.fields.contains(name) {
                self.fields.insert(name.into());
            }
        }
        query.fields().all(|field| self.fields.contains(field))
    }

    pub fn add_tally(&mut self, tally: &Tally) {
        self.figures.merge(tally.figures.figures());
        for of_row in &tally.amounts {
            for (kind, place) in KINDS.into_iter().zip(of_row) {
                if let Some((row, amount)) = place {
                    let key = tally.figures.key(*row);
                    self.amounts.entry((key, kind)).or_default().add(*amount);
                }
            }
        }
    }

    pub fn add(&mut self, other: Self) {
        self.figures.merge(&other.figures);
        for (row, amount) in other.amounts {
            self.amounts.entry(row).or_default().add(amount);
        }
        for (name, amount) in other.device_amounts {
            self.device_amounts.entry(name).or_default().add(amount);
        }
        self.fields.extend(other.fields);
    }
}
