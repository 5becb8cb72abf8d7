//! Counts of whatever the figures have lost, left out or estimated.

use std::collections::{BTreeMap, BTreeSet};

/// Stands in [`Caveats::ring_reaches`] for the threads that a ring has dropped completely.
pub const DROPPED_THREADS: &str = "the threads that have left it altogether";

/// Maximum number of threads that the note on work of no range names.
const MOST_THREADS: usize = 4;

/// The limitations of some figures, which a report states in its notes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Caveats {
    /// How many events were lost, by cause.
    pub lost: BTreeMap<String, u64>,
    /// How many ranges were still open, and were ended with their thread or the recording.
    pub unfinished: u64,
    /// How long threads were paused inside ranges.
    pub paused: u64,
    /// How long threads were inside ranges while nothing was recorded.
    pub unrecorded: u64,
    /// How far back the ring reaches, and the title of the thread concerned. Threads whose events
    /// it holds completely are not listed.
    pub ring_reaches: Vec<(u64, String)>,
    /// How many captures the figures come from.
    pub captures: u64,
    /// How many files were full before their recordings ended.
    pub full_files: u64,
    /// Whether some run-time names or values found no room, and share a row.
    pub has_other_names: bool,
    /// Whether some call paths found no room, and share a node.
    pub is_tree_capped: bool,
    /// How many launches that expected device work have had none.
    pub never_finished: u64,
    /// How many launches were forgotten because too many were outstanding.
    pub forgotten: u64,
    /// How many pieces of work had zero, reversed or impossible times.
    pub invalid: u64,
    /// How many pieces of work were reported so late that their overlap with other work was
    /// guessed.
    pub too_late: u64,
    /// How many pieces of work belong to no range.
    pub unattributed: u64,
    /// How long the work that belongs to no range ran.
    pub unattributed_time: u64,
    /// The first few threads that launched such work, by name. Only the summary fills this in.
    pub unattributed_threads: BTreeSet<String>,
    /// How many replayed graph nodes have no known capture. Only the summary fills this in.
    pub unknown_nodes: u64,
    /// How many pieces of work have an estimated place on the host's clock.
    pub estimated: u64,
    /// Further notes for the report, as whole sentences.
    pub remarks: BTreeSet<String>,
}

impl Caveats {
    pub(crate) fn add_lost(&mut self, count: u64, cause: &str) {
        let lost = self.lost.entry(cause.into()).or_default();
        *lost = lost.saturating_add(count);
    }

    pub(crate) fn add_unattributed(&mut self, count: u64, time: u64) {
        self.unattributed += count;
        self.unattributed_time = self.unattributed_time.saturating_add(time);
    }

    pub(crate) fn add_unattributed_thread(&mut self, title: &str) {
        let threads = &mut self.unattributed_threads;
        if threads.len() < MOST_THREADS && !threads.contains(title) {
            threads.insert(title.into());
        }
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        for (cause, count) in &other.lost {
            self.add_lost(*count, cause);
        }
        self.unfinished += other.unfinished;
        self.paused = self.paused.saturating_add(other.paused);
        self.unrecorded = self.unrecorded.saturating_add(other.unrecorded);
        self.ring_reaches.extend_from_slice(&other.ring_reaches);
        self.captures = self.captures.saturating_add(other.captures);
        self.full_files += other.full_files;
        self.never_finished += other.never_finished;
        self.forgotten += other.forgotten;
        self.invalid += other.invalid;
        self.too_late += other.too_late;
        self.add_unattributed(other.unattributed, other.unattributed_time);
        for title in &other.unattributed_threads {
            self.add_unattributed_thread(title);
        }
        self.unknown_nodes += other.unknown_nodes;
        self.estimated += other.estimated;
        self.remarks.extend(other.remarks.iter().cloned());
    }
}
