//! Tallies one process's range calls as the range walker gives them.

use super::device;
use super::tally::{CallTally, ProcessTally, RowTally};
use crate::analysis::device::Joined;
use crate::analysis::query::Query;
use crate::analysis::walker::{Begun, Walker};
use crate::model::{Consumer, End, Event, ProcessInfo, Thread};
use foldhash::{HashMap, HashSet};
use gpu_annotate_trace::{RowId, RowKind};
use std::sync::Arc;

/// The maximum number of formatted names that get a tally of their own in one process.
const MOST_MEMBERS: usize = 4096;
/// The names that have come only once are forgotten when there are this many.
const MOST_SINGLES: usize = 1 << 14;

type Row = (RowId, RowKind);

/// What is kept of an open range.
struct OpenCall {
    row: RowId,
    caller: Option<RowId>,
    /// The hash of its formatted name, if it has one.
    member: Option<u64>,
    /// That name, if this is its second call.
    repeated_name: Option<String>,
}

/// Collects what `diff` needs of one process.
pub struct CallSampler<'a> {
    walker: Walker<'a, OpenCall>,
    rows: HashMap<Row, RowTally>,
    callers: HashSet<(Row, Option<RowId>)>,
    /// The rows of `per_poll` functions.
    polled: HashSet<RowId>,
    /// The duration of the only call of each formatted name. Most names, such as `step 17`, never come
    /// again, so a name gets a tally only at its second call.
    singles: HashMap<(RowId, u64), u64>,
    members: usize,
}

impl<'a> CallSampler<'a> {
    pub fn new(query: &'a Query, process: &ProcessInfo) -> Self {
        Self {
            walker: Walker::new(query, process, ""),
            rows: HashMap::default(),
            callers: HashSet::default(),
            polled: HashSet::default(),
            singles: HashMap::default(),
            members: 0,
        }
    }

    /// Adds the kernels, and each call's device time and waits, from the process's launch join.
    pub fn finish(self, joined: &Joined) -> ProcessTally {
        let name = |(row, kind): Row| (self.walker.rows.key(row), Some(kind));
        let range = |row| name((row, RowKind::Nested));
        let mut tally = ProcessTally {
            rows: self
                .rows
                .into_iter()
                .map(|(row, tally)| (name(row), tally))
                .collect(),
            callers: self
                .callers
                .iter()
                .map(|(row, caller)| (name(*row), caller.map(range)))
                .collect(),
        };
        device::add_ranges(joined, &mut tally);
        device::add_kernels(joined, &mut tally);
        for row in self.polled {
            let of_polls = tally
                .rows
                .get(&range(row))
                .map_or(0, |polls| polls.all.device_time);
            if let Some(calls) = tally.rows.get_mut(&name((row, RowKind::Overlapping))) {
                calls.all.device_time = of_polls;
            }
        }
        tally
    }

    fn add_whole_call(&mut self, row: Row, call: OpenCall, duration: u64) {
        let tally = self.rows.entry(row).or_default();
        tally.all.timings.record(duration);
        let Some(hash) = call.member else {
            return;
        };
        if let Some((_, member)) = tally.members.get_mut(&hash) {
            member.timings.record(duration);
        } else if let Some(name) = call.repeated_name.filter(|_| self.members < MOST_MEMBERS) {
            let mut member = CallTally::default();
            for duration in self
                .singles
                .remove(&(row.0, hash))
                .into_iter()
                .chain([duration])
            {
                member.timings.record(duration);
            }
            tally.members.insert(hash, (name, member));
            self.members += 1;
        } else {
            if self.singles.len() >= MOST_SINGLES {
                self.singles.clear();
            }
            self.singles.insert((row.0, hash), duration);
        }
    }
}

impl Consumer for CallSampler<'_> {
    fn event(&mut self, thread: &Arc<Thread>, time: u64, event: &Event<'_>) {
        let keep = |Begun {
                        annotation,
                        row,
                        outer,
                        ..
                    }: Begun<'_, OpenCall>| {
            if annotation.label.is_polled {
                self.polled.insert(row);
            }
            let member = annotation.formatted_name_hash();
            let is_repeated = member.is_some_and(|hash| self.singles.contains_key(&(row, hash)));
            OpenCall {
                row,
                caller: outer.map(|outer| outer.row),
                member,
                repeated_name: is_repeated.then(|| annotation.full_name().into_owned()),
            }
        };
        let Some(ended) = self.walker.event(thread, time, event, keep) else {
            return;
        };
        let (row, duration) = ((ended.row, ended.span.kind), ended.span.duration());
        self.callers.insert((row, ended.kept.caller));
        if ended.end == End::Whole {
            return self.add_whole_call(row, ended.kept, duration);
        }
        let tally = &mut self.rows.entry(row).or_default().all;
        tally.cut_calls += 1;
        if ended.end == End::Unfinished {
            tally.longest_open = tally.longest_open.max(duration);
        }
    }
}
