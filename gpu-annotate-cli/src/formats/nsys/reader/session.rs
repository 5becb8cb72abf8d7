//! What has been read from an export so far: the data that all tables share, and each process's rows.

use super::clock::Clock;
use super::database::{Database, integer, text};
use super::graphs::Graphs;
use super::ids::{ProcessKey, stable_hash};
use crate::formats::intervals::Intervals;
use anyhow::Result;
use foldhash::HashMap;
use std::collections::BTreeMap;

const MILLISECOND: i64 = 1_000_000;
const SECOND: i64 = 1_000_000_000;

pub struct Session {
    /// The same for all captures of one `nsys profile`, and for a report and its exports.
    pub id: u64,
    pub clock: Clock,
    pub stop: Stop,
    /// Some process tried to launch a kernel or a graph.
    pub has_launches: bool,
    /// The table `StringIds`.
    pub strings: HashMap<i64, String>,
    /// The threads' names, by `globalTid`.
    pub thread_names: HashMap<i64, String>,
    /// The processes that have ranges, launches, work or memory operations.
    pub processes: BTreeMap<ProcessKey, ProcessRows>,
    /// Sentences for the report about the whole file.
    pub notes: Vec<String>,
}

/// What ended the recording.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    /// The program's end, as far as is known.
    Exit,
    /// `--duration`, while the program ran on.
    Timer,
    /// The end of a capture range.
    Trigger,
}

#[derive(Default)]
pub struct ProcessRows {
    pub intervals: Intervals,
    /// The correlation ids of the work and the memory operations, each with the start of its call
    /// once that has been found.
    pub effects: HashMap<u32, Option<i64>>,
    pub graphs: Graphs,
    pub warnings: Warnings,
    /// The end of the last valid work.
    pub last_work: Option<i64>,
    /// The last time in a range or a mark.
    pub last_annotation: Option<i64>,
    /// The export has NULL for the end of some range.
    pub has_range_without_end: bool,
}

/// What nsys says that it lost of one process.
#[derive(Default)]
pub struct Warnings {
    /// The process did not hand over its last NVTX events, or was still running at the session's end.
    pub nvtx: Option<String>,
    /// The same warning about its CUDA events.
    pub cuda: Option<String>,
    /// Each count of dropped records, with its cause and with nsys's message.
    pub dropped: Vec<(u64, &'static str, String)>,
}

impl ProcessRows {
    /// Notes that the call with this correlation id is to be kept.
    pub fn expect_call(&mut self, correlation: u32) {
        if correlation != 0 {
            self.effects.insert(correlation, None);
        }
    }
}

impl Session {
    pub fn new(database: &Database) -> Result<Self> {
        let clock = Clock::load(database)?;
        let mut strings = HashMap::default();
        database.each("StringIds", "id value", |row| {
            strings.extend(integer(row, 0).map(|id| (id, text(row, 1))));
            Ok(())
        })?;
        // A thread may have several names, and the one with the lowest `priority` wins.
        let (mut thread_names, order) = (HashMap::default(), "true order by 3 desc");
        database.each_where("ThreadNames", "globalTid nameId priority?", order, |row| {
            let name = integer(row, 1).and_then(|id| strings.get(&id)).cloned();
            thread_names.extend(integer(row, 0).zip(name));
            Ok(())
        })?;
        let uuid = database.capture_settings("PROFILING_SESSION_UUID")?.pop();
        let id = match uuid.filter(|uuid| !uuid.is_empty()) {
            Some(uuid) => stable_hash(uuid),
            None => stable_hash((clock.origin(), database.fingerprint()?)),
        };
        Ok(Self {
            id,
            stop: stop_of(database, clock.duration)?,
            has_launches: false,
            clock,
            strings,
            thread_names,
            processes: BTreeMap::new(),
            notes: Vec::new(),
        })
    }
}

/// Finds out whether `--duration` ended the session. That option takes whole seconds, and nsys stores
/// it as `RUN_DURATION_MS`. Without the option, it stores the session's length, rounded up.
fn stop_of(database: &Database, duration: i64) -> Result<Stop> {
    let stored = database.capture_settings("RUN_DURATION_MS")?.pop();
    let milliseconds = stored.and_then(|text| text.parse::<i64>().ok());
    let limit = milliseconds.unwrap_or(0).saturating_mul(MILLISECOND);
    let is_timer = limit > 0 && limit % SECOND == 0 && limit <= duration;
    Ok(if is_timer { Stop::Timer } else { Stop::Exit })
}
