//! What is known of a process, apart from its figures.

use super::fields::FieldList;
use super::thread::Thread;
use gpu_annotate_trace::Caveats;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

/// So many of a thread's open ranges are kept, and of a process's start/end ranges.
pub const MOST_OPEN: usize = 32;

#[derive(Clone, Default, Serialize)]
pub struct ProcessInfo {
    #[serde(skip)]
    pub uuid: u64,
    /// The same in all files of the process. Older files do not have it.
    #[serde(skip)]
    pub process_id: Option<u64>,
    /// Tells the copies of the crate in a process apart.
    #[serde(skip)]
    pub copy_id: u64,
    /// What was added to the steady clock to get its times.
    #[serde(skip)]
    pub clock_offset: u64,
    pub title: String,
    /// As the file has it: with ten million times the rank added.
    pub pid: u64,
    pub rank: Option<u64>,
    /// How many ranks its job has, if the launcher told.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ranks: Option<u64>,
    pub format_version: u64,
    /// On the wall clock. Both are 0 while no time is known.
    pub began_ns: u64,
    pub ended_ns: u64,
    /// It may have later events, and may lack some of those.
    #[serde(skip)]
    pub closed_ns: Option<u64>,
    pub ending: Ending,
    pub open: Vec<OpenRanges>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub outside_ranges: Vec<Outside>,
    /// What its profile lacks, in sentences.
    #[serde(skip)]
    pub remarks: Vec<String>,
    #[serde(skip)]
    pub captures: u64,
    /// By copy of the crate and id, the threads whose older events a ring has dropped.
    #[serde(skip)]
    pub reaches: BTreeMap<(u64, u64), Reach>,
}

/// The last stretch of time from which none of a thread's events is missing.
#[derive(Clone)]
pub struct Reach {
    pub whom: String,
    /// `None` while the gap lasts.
    pub since: Option<u64>,
    /// `None` for the process's end.
    pub until: Option<u64>,
}

/// Each says less of the process's end than the one before.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Closed,
    /// The file was full, and the process went on.
    EndsEarly,
    CutOff,
    /// Version 1 does not say.
    #[default]
    Unknown,
}

/// A thread that stood in no range when its process was cut off.
#[derive(Clone, Serialize)]
pub struct Outside {
    pub thread: String,
    #[serde(skip)]
    pub role: Option<String>,
    /// Its last event, on the wall clock.
    pub since_ns: u64,
}

/// Where a thread stood at its end, or the start/end ranges that never ended.
#[derive(Clone, Serialize)]
pub struct OpenRanges {
    /// `None` for start/end ranges.
    pub thread: Option<String>,
    #[serde(skip)]
    pub role: Option<String>,
    /// How many were open. The list has the innermost of a thread, or else the oldest.
    pub count: usize,
    pub ranges: Vec<OpenRange>,
}

#[derive(Clone, Serialize)]
pub struct OpenRange {
    pub domain: String,
    pub name: String,
    #[serde(skip_serializing_if = "FieldList::is_empty")]
    pub fields: FieldList,
    pub open_for_ns: u64,
}

/// What a thread has in common with its like in other ranks.
pub fn role_of(thread: &Thread, pid: u64) -> Option<String> {
    let name = if thread.tid == pid {
        Some("main")
    } else {
        thread.name()
    };
    name.map(String::from)
}

impl ProcessInfo {
    pub fn short_title(&self) -> String {
        match self.rank {
            Some(rank) => format!("rank {rank}"),
            None => format!("process {}", self.pid),
        }
    }

    #[inline(always)]
    pub fn notice_time(&mut self, time: u64) {
        self.ended_ns = self.ended_ns.max(time);
        if time < self.began_ns || self.began_ns == 0 {
            self.began_ns = time;
        }
    }

    /// For a thread that has not ended and has no open push, once all packets have been read.
    pub fn notice_outside(&mut self, thread: &Thread, last_event: u64) {
        if self.ending == Ending::CutOff {
            self.outside_ranges.push(Outside {
                thread: thread.title.clone(),
                role: role_of(thread, self.pid),
                since_ns: last_event,
            });
        }
    }

    /// Up to when it has the events of all threads.
    pub fn known_until(&self) -> u64 {
        self.closed_ns.unwrap_or(self.ended_ns)
    }

    /// Adds to all of its times.
    pub fn shift(&mut self, by: u64) {
        let sinces = self
            .reaches
            .values_mut()
            .filter_map(|reach| reach.since.as_mut());
        let outside = self
            .outside_ranges
            .iter_mut()
            .map(|outside| &mut outside.since_ns);
        for time in sinces
            .chain(outside)
            .chain(&mut self.closed_ns)
            .chain([&mut self.began_ns, &mut self.ended_ns])
        {
            *time = time.wrapping_add(by);
        }
    }

    /// Those of the process that has these parts, of which the one that ends last comes first.
    pub fn joined(&self, parts: &[&Self]) -> Self {
        let mut all = Self {
            began_ns: 0,
            ended_ns: 0,
            ending: Ending::Closed,
            captures: 0,
            ..self.clone()
        };
        // Those that have had a part which is no capture.
        let mut copies = BTreeSet::new();
        for part in parts {
            all.notice_time(part.began_ns);
            all.notice_time(part.ended_ns);
            all.ending = all.ending.max(part.ending);
            all.outside_ranges.extend_from_slice(&part.outside_ranges);
            let is_of_copy = |(copy, _): &(u64, u64)| *copy == part.copy_id;
            if part.captures > 0 {
                let is_covered =
                    copies.contains(&part.copy_id) && !all.reaches.keys().any(is_of_copy);
                all.captures += u64::from(!is_covered);
            } else if copies.insert(part.copy_id) {
                let until = Some(part.known_until());
                let ended = |(key, reach): (&_, &Reach)| {
                    (
                        *key,
                        Reach {
                            until,
                            ..reach.clone()
                        },
                    )
                };
                all.reaches.extend(part.reaches.iter().map(ended));
            } else {
                // A stretch that this part meets goes on to that one's begin, if it has one.
                all.reaches.retain(|key, reach| {
                    let meets = is_of_copy(key) && reach.since <= Some(part.known_until());
                    let earlier = part.reaches.get(key).filter(|_| meets);
                    reach.since =
                        earlier.map_or(reach.since, |earlier| earlier.since.min(reach.since));
                    !meets || earlier.is_some()
                });
            }
        }
        all
    }

    /// Says which part of the process's life its figures are of.
    pub fn add_caveats(&self, caveats: &mut Caveats) {
        caveats.remarks.extend(self.remarks.iter().cloned());
        caveats.full_files += u64::from(self.ending == Ending::EndsEarly);
        caveats.captures += self.captures;
        for Reach { whom, since, until } in self.reaches.values() {
            let until = until.unwrap_or(self.known_until());
            let whom = match self.rank {
                Some(rank) => format!("{whom} of rank {rank}"),
                None => whom.clone(),
            };
            caveats
                .ring_reaches
                .push((until.saturating_sub(since.unwrap_or(until)), whom));
        }
    }
}
