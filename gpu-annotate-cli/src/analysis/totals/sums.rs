//! The figures of finished threads and processes, with the names of the fields that occurred.

use crate::analysis::query::Query;
use crate::analysis::run_samples::ProcessTally;
use crate::model::Fields;
use gpu_annotate_trace::Figures;
use std::collections::BTreeSet;

/// Maximum number of field names that are kept for the message about a misspelt field.
const MOST_FIELDS: usize = 200;

/// The sums of the threads and processes that have been read completely.
pub struct Sums {
    pub figures: Figures,
    /// What `diff` needs of one process, if the query asks for runs.
    pub tally: Option<ProcessTally>,
    /// The names of the events' fields, if the query is about any.
    pub fields: BTreeSet<String>,
}

impl Sums {
    pub fn new(query: &Query) -> Self {
        Self {
            figures: Figures::new(query.options()),
            tally: None,
            fields: BTreeSet::new(),
        }
    }

    /// Remembers the fields' names, and returns whether every field of the query has now been seen.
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

    pub fn add(&mut self, other: Self) {
        self.figures.merge(&other.figures);
        self.fields.extend(other.fields);
    }
}
