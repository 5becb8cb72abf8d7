//! Words the caveats as the notes under a table.

use super::cuda;
use super::data::Report;
use crate::figures::MOST_BRANCHES;
use crate::text::{Escaped, Time, counted};

/// How many threads are named at each end of the list of how far the ring reaches.
const MOST_REACHES: usize = 3;

impl Report {
    /// Returns one line for each thing that was lost, left out or estimated, escaped for a
    /// terminal.
    pub fn notes(&self) -> Vec<String> {
        let caveats = &self.caveats;
        let mut notes = Vec::new();
        self.add_window_notes(&mut notes);
        for (cause, count) in &caveats.lost {
            let (events, cause) = (counted(*count, "event", "events"), Escaped(cause, 200));
            notes.push(format!("Lost: {events} ({cause})."));
        }
        if caveats.unfinished > 0 {
            let ranges = counted(caveats.unfinished, "range", "ranges");
            notes.push(format!(
                "Still open, and counted up to the end: {ranges}, in totals and in no mean or \
                 percentile."
            ));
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
        notes.extend(caveats.remarks.iter().cloned());
        notes
    }

    /// Adds the notes that say which part of the run the figures cover.
    fn add_window_notes(&self, notes: &mut Vec<String>) {
        let caveats = &self.caveats;
        if !caveats.ring_reaches.is_empty() {
            notes.push(ring_note(&caveats.ring_reaches));
        }
        if caveats.captures > 0 {
            let captures = counted(caveats.captures, "capture", "captures");
            notes.push(format!(
                "Only {captures}: what began at other times is left out, even if it lasted into one."
            ));
        }
        if caveats.full_files > 0 {
            let files = counted(caveats.full_files, "file ends", "files end");
            notes.push(format!(
                "{files} early, at GPU_ANNOTATE_LIMIT: how long the run went on, and what it did, \
                 is not known."
            ));
        }
        if caveats.unrecorded > 0 {
            let time = Time(caveats.unrecorded);
            notes.push(format!(
                "Not recorded inside ranges that began earlier: {time}, which is in their totals \
                 and in no self time."
            ));
        }
    }

    fn add_device_notes(&self, notes: &mut Vec<String>) {
        let caveats = &self.caveats;
        notes.extend(cuda::peak_notes(&self.cuda));
        let has_estimated_row = self.rows.iter().any(|row| row.is_device_time_estimate);
        if has_estimated_row || self.kernels.iter().any(|row| row.is_estimate) {
            notes.push(
                "Device times with ~ are estimates, scaled up from the replays of a graph that \
                 were traced by node. The word `nodes` in GPU_ANNOTATE traces all."
                    .into(),
            );
        }
        if caveats.unattributed > 0 {
            let (count, time) = (caveats.unattributed, Time(caveats.unattributed_time));
            notes.push(format!(
                "Device work that belongs to no range: {count}, {time} in all."
            ));
        }
        if !caveats.unattributed_threads.is_empty() {
            let threads = caveats.unattributed_threads.iter();
            let threads = Vec::from_iter(threads.map(|title| Escaped(title, 80).to_string()));
            notes.push(format!(
                "It was launched by {} with no push/pop range open. Add a range there, or `per_poll` \
                 to an async function. `gpu-annotate report` on a trace infers the ranges of helper \
                 threads.",
                threads.join(", ")
            ));
        }
        if caveats.unknown_nodes > 0 {
            notes.push(format!(
                "Graph nodes whose capture is unknown, charged to the launch alone: {}.",
                caveats.unknown_nodes
            ));
        }
        if caveats.never_finished > 0 {
            notes.push(format!(
                "Launches whose device work was lost or never finished: {}.",
                caveats.never_finished
            ));
        }
        for (count, what) in [
            (
                caveats.forgotten,
                "that was given up on, since too much was outstanding",
            ),
            (
                caveats.invalid,
                "with zero, reversed or impossible times, left out",
            ),
            (
                caveats.too_late,
                "reported so late that its overlap with other work is a guess",
            ),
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

fn ring_note(reaches: &[(u64, String)]) -> String {
    let mut reaches = reaches.to_vec();
    reaches.sort();
    let describe =
        |(time, whom): &(u64, String)| format!("{} for {}", Time(*time), Escaped(whom, 80));
    let mut list: Vec<_> = reaches.iter().map(describe).collect();
    if list.len() > 2 * MOST_REACHES {
        let between = MOST_REACHES..list.len() - MOST_REACHES;
        let others = format!("further for {} more", between.len());
        list.splice(between, [others]);
    }
    format!(
        "The ring has dropped older events. It reaches back {}. Any other thread is whole; where \
         threads differ, their totals and shares cover different times.",
        list.join("; ")
    )
}
