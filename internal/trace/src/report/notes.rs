//! The caveats, as sentences.

use super::data::Report;
use crate::figures::MOST_BRANCHES;
use crate::text::{Escaped, Time};

/// Such as "1 range" and "2 ranges".
pub fn counted(count: u64, noun: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{count} {noun}{plural}")
}

impl Report {
    /// One line for each thing that was lost, left out or guessed, ready for a terminal.
    pub fn notes(&self) -> Vec<String> {
        let caveats = &self.caveats;
        let mut notes = Vec::new();
        for (cause, count) in &caveats.lost {
            let (events, cause) = (counted(*count, "event"), Escaped(cause, 200));
            notes.push(format!("Lost: {events} ({cause})."));
        }
        if caveats.unfinished > 0 {
            let ranges = counted(caveats.unfinished, "range");
            notes.push(format!("Still open, and counted up to the end: {ranges}."));
        }
        if caveats.paused > 0 {
            let time = Time(caveats.paused);
            notes.push(format!(
                "Paused inside ranges: {time}, which is in their totals and in no self time."
            ));
        }
        if caveats.has_other_names {
            notes.push(
                "Too many names were made at run time: later ones share a row, and rows marked \
                 \"incomplete\" may lack calls."
                    .into(),
            );
        }
        if caveats.is_tree_capped {
            notes.push(format!(
                "The call tree met its cap of {MOST_BRANCHES} nodes: later paths share a line."
            ));
        }
        self.add_device_notes(&mut notes);
        notes
    }

    fn add_device_notes(&self, notes: &mut Vec<String>) {
        let caveats = &self.caveats;
        if caveats.unattributed > 0 {
            let (count, time) = (caveats.unattributed, Time(caveats.unattributed_time));
            notes.push(format!(
                "Device work that belongs to no range: {count}, {time} in all."
            ));
        }
        for (count, what) in [
            (caveats.never_finished, "that was never finished"),
            (
                caveats.forgotten,
                "that was given up on, since too much was outstanding",
            ),
            (caveats.invalid, "with zero or reversed times, left out"),
            (
                caveats.estimated,
                "whose place on the timeline is an estimate (its duration is not)",
            ),
        ] {
            if count > 0 {
                notes.push(format!("Device work {what}: {count}."));
            }
        }
    }
}
