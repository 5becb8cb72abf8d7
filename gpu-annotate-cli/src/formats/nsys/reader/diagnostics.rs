//! What nsys says about its own losses.
//!
//! Messages are recognised by their text. Their severity is no guide: a real loss of kernels is mere
//! information, and a child process that never used NVTX gets a warning.

use super::database::{Database, integer, text};
use super::ids::ProcessKey;
use super::session::{Session, Stop, Warnings};
use anyhow::Result;

const NVTX_INCOMPLETE: &str = "Not all NVTX events might have been collected";
const CUDA_INCOMPLETE: &str = "Not all CUDA events might have been collected";
const STOPPED_BY_TRIGGER: &str = "Stopping the profiling session";
/// The words before a count of lost records, and the cause that the report gives for them.
const DROPPED: [(&str, &str); 2] = [
    (
        "incomplete CUPTI events dropped:",
        "nsys dropped device records that had no times",
    ),
    ("CUPTI dropped", "CUPTI dropped records under nsys"),
];

/// Gives the processes their messages. Those about processes that have no events are ignored.
pub fn load(database: &Database, session: &mut Session) -> Result<()> {
    database.each("DIAGNOSTIC_EVENT", "text? globalPid?", |row| {
        let message = text(row, 0);
        if message.starts_with(STOPPED_BY_TRIGGER) {
            session.stop = Stop::Trigger;
        }
        let key = ProcessKey::of(integer(row, 1).unwrap_or(0));
        if let Some(process) = session.processes.get_mut(&key) {
            add(&mut process.warnings, &message);
        }
        Ok(())
    })
}

fn add(warnings: &mut Warnings, message: &str) {
    let sentence = message.split(". ").next().unwrap_or(message);
    let words = Vec::from_iter(sentence.trim_end_matches('.').split_whitespace());
    let sentence = words.join(" ");
    if sentence.contains(NVTX_INCOMPLETE) {
        warnings.nvtx = Some(sentence);
    } else if sentence.contains(CUDA_INCOMPLETE) {
        warnings.cuda = Some(sentence);
    } else if let Some((count @ 1.., cause)) = dropped_in(&sentence) {
        warnings.dropped.push((count, cause, sentence));
    }
}

fn dropped_in(sentence: &str) -> Option<(u64, &'static str)> {
    DROPPED.iter().find_map(|(words, cause)| {
        let count = sentence.split_once(words)?.1.split_whitespace().next()?;
        Some((count.parse().ok()?, *cause))
    })
}
