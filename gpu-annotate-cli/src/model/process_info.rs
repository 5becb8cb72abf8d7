//! What is known of a process, apart from its figures.

use super::fields::FieldList;
use super::thread::Thread;
use gpu_annotate_trace::Caveats;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

/// Maximum number of unfinished ranges that are kept for each thread, and of start/end ranges for each
/// process.
pub const MOST_OPEN: usize = 32;

#[derive(Clone, Default, Serialize)]
pub struct ProcessInfo {
    #[serde(skip)]
    pub uuid: u64,
    /// An id that all files of one process share. Older files lack it.
    #[serde(skip)]
    pub process_id: Option<u64>,
    /// Identifies the copy of the library that wrote the file, since a process may load several.
    #[serde(skip)]
    pub copy_id: u64,
    /// The offset from the steady clock to the file's wall-clock times.
    #[serde(skip)]
    pub clock_offset: u64,
    pub title: String,
    /// The process id as the file stores it, with ten million times the rank added.
    pub pid: u64,
    pub rank: Option<u64>,
    /// The number of ranks in the job, if the launcher gave it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ranks: Option<u64>,
    pub format_version: u64,
    /// The first event's wall-clock time. It is 0, as is `ended_ns`, while no time is known.
    pub began_ns: u64,
    pub ended_ns: u64,
    /// When the recording was closed. Exit handlers may have added later events, some of which may be
    /// lost.
    #[serde(skip)]
    pub closed_ns: Option<u64>,
    pub ending: Ending,
    pub open: Vec<OpenRanges>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub outside_ranges: Vec<Outside>,
    /// Sentences for the report about what the recording lacks.
    #[serde(skip)]
    pub remarks: Vec<String>,
    #[serde(skip)]
    pub captures: u64,
    /// The threads whose older events a ring has dropped, by the library's copy and the thread's id.
    #[serde(skip)]
    pub reaches: BTreeMap<(u64, u64), Reach>,
}

/// How far back a ring reaches: the latest interval in which none of a thread's events is missing.
#[derive(Clone)]
pub struct Reach {
    pub whom: String,
    /// The start of the interval, or `None` while the gap still lasts.
    pub since: Option<u64>,
    /// The end of the interval, or `None` for the end of the process.
    pub until: Option<u64>,
}

/// How a recording ended. The variants go from the most complete to the least known.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Closed,
    /// The file was full, and the process went on.
    EndsEarly,
    CutOff,
    /// The file does not say, as in trace format 1.
    #[default]
    Unknown,
}

/// A thread that stood in no range when its process was cut off.
#[derive(Clone, Serialize)]
pub struct Outside {
    pub thread: String,
    #[serde(skip)]
    pub role: Option<String>,
    /// The wall-clock time of the thread's last event.
    pub since_ns: u64,
}

/// Where a thread stood at its end, or the start/end ranges that never ended.
#[derive(Clone, Serialize)]
pub struct OpenRanges {
    /// The thread's title, or `None` for start/end ranges.
    pub thread: Option<String>,
    #[serde(skip)]
    pub role: Option<String>,
    /// How many ranges were open. `ranges` lists a thread's innermost, or the oldest start/end ranges.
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

/// The name by which a thread is matched with the corresponding threads of other ranks.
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

    /// Notes that a thread was alive and in no range when the file ended.
    pub fn notice_outside(&mut self, thread: &Thread, last_event: u64) {
        if self.ending == Ending::CutOff {
            self.outside_ranges.push(Outside {
                thread: thread.title.clone(),
                role: role_of(thread, self.pid),
                since_ns: last_event,
            });
        }
    }

    /// The time up to which the recording has the events of all threads.
    pub fn known_until(&self) -> u64 {
        self.closed_ns.unwrap_or(self.ended_ns)
    }

    /// Adds an offset to all times.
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

    /// Combines the information of a process's parts. The part that ends last must come first.
    pub fn joined(&self, parts: &[&Self]) -> Self {
        let mut all = Self {
            began_ns: 0,
            ended_ns: 0,
            ending: Ending::Closed,
            captures: 0,
            ..self.clone()
        };
        // The copies of the library that have had a part other than a capture.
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
                // A ring's interval that this part touches extends back to the start of this part's
                // own.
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

    /// Adds the caveats that say which part of the process's life was recorded.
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
