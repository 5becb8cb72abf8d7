//! What is known of a process, apart from its figures.

use crate::file::wire::Message;
use gpu_annotate_trace::Caveats;
use gpu_annotate_trace::format::{CAUSE_LIMIT, Coverage, extra, process};
use serde::Serialize;
use std::collections::BTreeMap;

/// So many of a thread's open ranges are kept, and of a process's start/end ranges.
pub const MOST_OPEN: usize = 32;

#[derive(Clone, Default, Serialize)]
pub struct ProcessFacts {
    #[serde(skip)]
    pub uuid: u64,
    /// The same in all files of the process. Older files do not have it.
    #[serde(skip)]
    pub process_id: Option<u64>,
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
    pub ending: Ending,
    pub open: Vec<OpenRanges>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub outside_ranges: Vec<Outside>,
    /// What its profile lacks, in sentences.
    #[serde(skip)]
    pub remarks: Vec<String>,
    #[serde(skip)]
    captures: u64,
    /// For each thread that has a gap, when its last one ended.
    #[serde(skip)]
    whole_since: BTreeMap<String, Option<u64>>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Closed,
    CutOff,
    /// The file was full, and the process went on.
    EndsEarly,
    /// Version 1 does not say.
    #[default]
    Unknown,
}

/// A thread that stood in no range when its process was cut off.
#[derive(Clone, Serialize)]
pub struct Outside {
    pub thread: String,
    /// Its last event, on the wall clock.
    pub since_ns: u64,
}

/// Where a thread stood at its end, or the start/end ranges that never ended.
#[derive(Clone, Serialize)]
pub struct OpenRanges {
    /// `None` for start/end ranges.
    pub thread: Option<String>,
    /// How many were open. The list has the innermost of a thread, or else the oldest.
    pub count: usize,
    pub ranges: Vec<OpenRange>,
}

#[derive(Clone, Serialize)]
pub struct OpenRange {
    pub domain: String,
    pub name: String,
    pub open_for_ns: u64,
}

impl ProcessFacts {
    pub fn new(uuid: u64, version: u64, description: Message<'_>, more: Message<'_>) -> Self {
        let title = description.string(process::NAME);
        let began = more.number(extra::TIME).unwrap_or(0);
        let (rank, ending) = match version {
            ..=1 => (rank_in_title(&title), Ending::Unknown),
            _ => (more.number(extra::RANK), Ending::CutOff),
        };
        Self {
            uuid,
            process_id: more.number(extra::PROCESS_ID),
            title,
            pid: description.number(process::PID).unwrap_or(0),
            rank,
            ranks: more.number(extra::RANKS),
            format_version: version,
            began_ns: began,
            ended_ns: began,
            ending,
            captures: more.number(extra::CAPTURES).unwrap_or(0),
            ..Self::default()
        }
    }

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

    /// Takes in a packet without an event, which is of the thread with this title.
    pub fn notice(&mut self, more: Message<'_>, thread: &str) {
        // A thread that began in a pause has no time for that.
        let time = more.number(extra::TIME).filter(|time| *time > 0);
        if let Some(time) = time {
            self.notice_time(time);
        }
        if more.flag(extra::ENDS_EARLY) || more.string(extra::CAUSE) == CAUSE_LIMIT {
            self.ending = Ending::EndsEarly;
        } else if more.flag(extra::CLOSED) && self.ending != Ending::EndsEarly {
            self.ending = Ending::Closed;
        }
        if let Some(until) = more.number(extra::DROPPED_UNTIL) {
            let whom = "the threads that have left it altogether";
            self.whole_since.insert(whom.into(), Some(until));
        }
        let coverage = more.number(extra::PAUSED).map(Coverage::from_number);
        if coverage == Some(Coverage::Gap) {
            self.whole_since.insert(thread.into(), None);
        } else if let (Some(_), Some(since @ None)) = (coverage, self.whole_since.get_mut(thread)) {
            *since = time;
        }
    }

    /// For a thread that has not ended and has no open push, once all packets have been read.
    pub fn notice_outside(&mut self, thread: &str, last_event: u64) {
        if self.ending == Ending::CutOff && last_event > 0 {
            self.outside_ranges.push(Outside {
                thread: thread.into(),
                since_ns: last_event,
            });
        }
    }

    /// Says which part of the process's life its figures are of.
    pub fn add_caveats(&self, caveats: &mut Caveats) {
        caveats.full_files += u64::from(self.ending == Ending::EndsEarly);
        caveats.captures = caveats.captures.saturating_add(self.captures);
        // The gaps of captures are those between them.
        let gaps = self.whole_since.iter().filter(|_| self.captures == 0);
        for (thread, since) in gaps {
            let reach = since.map_or(0, |since| self.ended_ns.saturating_sub(since));
            let whom = match self.rank {
                Some(rank) => format!("{thread} of rank {rank}"),
                None => thread.clone(),
            };
            caveats.ring_reaches.push((reach, whom));
        }
    }
}

/// From `program (rank 3 on host)`.
fn rank_in_title(title: &str) -> Option<u64> {
    let (rank, _host) = title.rsplit_once(" (rank ")?.1.split_once(" on ")?;
    rank.parse().ok()
}
