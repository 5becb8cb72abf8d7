//! What all tables share: the clock, the strings, and the processes with their threads.

use super::database::{Database, integer, text};
use super::timeline::{Item, Kind, Timeline};
use crate::model::{Ending, ProcessInfo};
use crate::model::{Source, Thread};
use anyhow::Result;
use foldhash::HashMap;
use gpu_annotate_trace::format::VERSION;
use gpu_annotate_trace::naming::rank_and_size;
use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::Path;
use std::sync::Arc;

/// A global id has the thread in its lowest bits, then as many for the process, then the machine.
const ID_BITS: u32 = 24;
const ID_MASK: i64 = (1 << ID_BITS) - 1;

/// The process of a `globalTid` or a `globalPid`.
pub fn process_of(global_id: i64) -> i64 {
    global_id >> ID_BITS
}

pub struct Session {
    pub clock: Clock,
    pub strings: HashMap<i64, String>,
    /// By `globalTid`.
    pub thread_names: HashMap<i64, String>,
    pub processes: Processes,
    /// For the report, about the whole file.
    pub notes: Vec<String>,
}

#[derive(Default)]
pub struct Processes(BTreeMap<i64, Timeline>);

/// Rows count from the session's start, unless the export has shifted them.
#[derive(Default)]
pub struct Clock {
    shift: i64,
    duration: i64,
    /// The session's start on the recorder's own clock, or 0 if that is not known.
    raw_start: i64,
    /// The same on the wall clock.
    utc_start: i64,
}

impl Clock {
    #[inline]
    pub fn since_start(&self, time: i64) -> i64 {
        time.saturating_sub(self.shift)
    }

    /// nsys gives a range that never ended a false end, and often its begin too, on the recorder's
    /// own clock. That may be days after the session. This gives such a time since the start.
    #[inline]
    pub fn if_raw(&self, time: i64) -> Option<i64> {
        let is_raw = self.raw_start > 0 && time >= self.raw_start && time > self.duration;
        is_raw.then(|| time - self.raw_start)
    }
}

impl Processes {
    #[inline]
    pub fn of(&mut self, global_id: i64) -> &mut Timeline {
        self.0.entry(process_of(global_id)).or_default()
    }

    pub fn all(&mut self) -> impl Iterator<Item = (i64, &mut Timeline)> {
        self.0.iter_mut().map(|(id, timeline)| (*id, timeline))
    }

    /// Only one that has ranges or work.
    pub fn known(&mut self, global_id: i64) -> Option<&mut Timeline> {
        self.0.get_mut(&process_of(global_id))
    }
}

/// The thread's own part of a `globalTid`.
#[inline]
pub fn thread_of(global_id: i64) -> u32 {
    (global_id & ID_MASK) as u32
}

impl Session {
    pub fn new(database: &Database) -> Result<Self> {
        let mut clock = Clock::default();
        let shift = database.setting("EXPORT_CONFIG_TIME_SHIFT")?;
        clock.shift = shift.and_then(|shift| shift.parse().ok()).unwrap_or(0);
        database.each("ANALYSIS_DETAILS", "duration? startTime?", |row| {
            if let (Some(duration), Some(start)) = (integer(row, 0), integer(row, 1)) {
                (clock.duration, clock.raw_start) = (duration, clock.since_start(start));
            }
            Ok(())
        })?;
        database.each("TARGET_INFO_SESSION_START_TIME", "utcEpochNs?", |row| {
            clock.utc_start = integer(row, 0).unwrap_or(0);
            Ok(())
        })?;
        let mut strings = HashMap::default();
        database.each("StringIds", "id value", |row| {
            strings.extend(integer(row, 0).map(|id| (id, text(row, 1))));
            Ok(())
        })?;
        // A thread may have several names, of which the one with the lowest number is meant.
        let (mut thread_names, order) = (HashMap::default(), "true order by 3 desc");
        database.each_where("ThreadNames", "globalTid nameId priority?", order, |row| {
            let name = integer(row, 1).and_then(|id| strings.get(&id)).cloned();
            thread_names.extend(integer(row, 0).zip(name));
            Ok(())
        })?;
        Ok(Self {
            clock,
            strings,
            thread_names,
            processes: Processes::default(),
            notes: Vec::new(),
        })
    }

    /// Names the processes and their threads, and puts their times on the wall clock.
    pub fn finish(self, database: &Database, path: &Path) -> Result<Vec<Box<dyn Source>>> {
        let mut titles = HashMap::default();
        database.each("PROCESSES", "globalPid? name?", |row| {
            titles.extend(integer(row, 0).map(|id| (process_of(id), text(row, 1))));
            Ok(())
        })?;
        let timelines = self.processes.0;
        let only_rank = launchers_rank(database)?.filter(|_| timelines.len() == 1);
        let extents: Vec<_> = timelines
            .iter()
            .map(|(id, all)| (*id, all.extent()))
            .collect();
        // Times are positive, even if a range began before a session of an unknown date.
        let earliest = extents
            .iter()
            .map(|(_, (first, _))| *first)
            .min()
            .unwrap_or(0);
        let origin = self.clock.utc_start.max(1_i64.saturating_sub(earliest));
        // A report and its exports give the same, and so count once.
        let session = hash(&extents);

        let mut sources = Vec::new();
        for (process, timeline) in timelines {
            let name_of = |tid: u32| {
                self.thread_names
                    .get(&(process << ID_BITS | i64::from(tid)))
            };
            let mut threads = HashMap::default();
            for &Item { tid, kind, .. } in &timeline.items {
                if !matches!(kind, Kind::Work { .. }) {
                    let name = || name_of(tid).map(String::as_str);
                    let new = || Arc::new(Thread::new(tid.into(), tid.into(), name()));
                    threads.entry(tid).or_insert_with(new);
                }
            }
            let pid = thread_of(process);
            let mut facts = ProcessInfo {
                uuid: hash((session, process)),
                format_version: VERSION,
                ..ProcessInfo::default()
            };
            let title = titles.get(&process).or(name_of(pid));
            facts.title = title.map_or("process".into(), String::clone);
            facts.pid = pid.into();
            let rank = mpi_rank(&self.thread_names, process);
            facts.rank = rank.or(only_rank.map(|(rank, _)| rank));
            facts.ranks = only_rank.and_then(|(_, size)| size);
            facts.ending = Ending::Unknown;
            facts.remarks.clone_from(&self.notes);
            let machine = hash((session, process >> ID_BITS));
            sources.push(timeline.into_source(path, facts, threads, origin, machine));
        }
        Ok(sources)
    }
}

fn hash(what: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(what)
}

/// Where nsys traces MPI, it names a thread after the rank.
fn mpi_rank(thread_names: &HashMap<i64, String>, process: i64) -> Option<u64> {
    let mut names = thread_names
        .iter()
        .filter(|(id, _)| process_of(**id) == process);
    names.find_map(|(_, name)| name.strip_prefix("MPI Rank ")?.parse().ok())
}

/// The rank of nsys itself and the job's size, where a launcher started one for each process.
fn launchers_rank(database: &Database) -> Result<Option<(u64, Option<u64>)>> {
    let mut variables = HashMap::default();
    let condition = "name = 'PROCESS_0:ENVIRONMENT_VARIABLE'";
    database.each_where("META_DATA_CAPTURE", "value", condition, |row| {
        if let Some((name, value)) = text(row, 0).split_once('=') {
            variables.insert(name.to_owned(), value.to_owned());
        }
        Ok(())
    })?;
    Ok(rank_and_size(|name| variables.get(name).cloned()))
}
