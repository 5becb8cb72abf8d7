//! The table of calls into CUDA's runtime and driver.
//!
//! Most calls are of no interest. A call is kept if it launches work, allocates or releases memory,
//! synchronises, fails, is slow or never returns.

use super::database::{Database, integer};
use super::functions::{Role, role_of, without_version};
use super::graphs::GraphCall;
use super::ids::{ProcessKey, tid_of};
use super::session::{ProcessRows, Session, Stop};
use crate::formats::intervals::{Call, Interval, Kind, NEVER};
use anyhow::Result;
use foldhash::HashMap;
use gpu_annotate_trace::Expects;
use std::cmp::Reverse;
use std::sync::Arc;

/// A call that takes longer than this many nanoseconds may have waited for the device.
const SLOW: i64 = 50_000;
/// `CUDA_ERROR_NOT_READY` and `cudaErrorNotReady`, which are no failures.
const NOT_READY: i64 = 600;
/// If a profile ends within this many nanoseconds of its last work, the work of its last launches
/// may simply lie beyond its end.
const LAST_MOMENTS: i64 = 5_000_000;

/// A row that may matter.
struct CallRow {
    start: i64,
    end: i64,
    tid: u32,
    correlation: u32,
    /// Index into the process's function names.
    function: u32,
    role: Role,
    error: u32,
    /// Work or a memory operation has this row's correlation id.
    has_effects: bool,
}

/// Adds the calls to their processes. Work and memory operations must have been loaded.
pub fn load(database: &Database, session: &mut Session) -> Result<()> {
    let mut names = Vec::<String>::new();
    let mut functions = HashMap::default();
    let mut rows = HashMap::<_, Vec<CallRow>>::default();
    let columns = "start end globalTid correlationId nameId? returnValue?";
    database.each("CUPTI_ACTIVITY_KIND_RUNTIME", columns, |row| {
        let [start, end, thread, correlation, name, result] =
            [0, 1, 2, 3, 4, 5].map(|at| integer(row, at).unwrap_or(0));
        let (function, role) = *functions.entry(name).or_insert_with(|| {
            let name = without_version(session.strings.get(&name).map_or("", String::as_str));
            names.push(name.into());
            (names.len() as u32 - 1, role_of(name))
        });
        let has_returned = end >= start;
        let [start, end] = [start, end].map(|time| session.clock.since_start(time));
        let (start, end) = match has_returned && session.clock.if_raw(end).is_none() {
            true => (start, end),
            false => (session.clock.if_raw(start).unwrap_or(start), NEVER),
        };
        let is_failure = result != 0 && result != NOT_READY && role != Role::RepeatError;
        let mut call = CallRow {
            start,
            end,
            tid: tid_of(thread),
            correlation: correlation as u32,
            function,
            role,
            error: if is_failure { result as u32 } else { 0 },
            has_effects: false,
        };
        // Launches make a process known, since the loss of all its kernels must not go unnoticed.
        let key = ProcessKey::of(thread);
        let process = match role == Role::Launch || is_failure {
            true => Some(session.processes.entry(key).or_default()),
            false => session.processes.get_mut(&key),
        };
        call.has_effects = process.is_some_and(|it| it.effects.contains_key(&call.correlation));
        let is_structural = matches!(role, Role::Launch | Role::Graph(_));
        if call.has_effects || is_structural || call.is_reported() {
            rows.entry(key).or_default().push(call);
        }
        Ok(())
    })?;
    if names.iter().any(|name| name.ends_with("ProfilerStop")) {
        session.stop = Stop::Trigger;
    }
    session.has_launches = functions.values().any(|(_, role)| *role == Role::Launch);
    let names = Arc::from(names);
    for (key, process) in &mut session.processes {
        process.intervals.functions = Arc::clone(&names);
        add_calls(process, rows.remove(key).unwrap_or_default());
    }
    Ok(())
}

impl CallRow {
    /// Whether the call is an `Event::Call`.
    fn is_reported(&self) -> bool {
        let is_slow = self.end.saturating_sub(self.start) > SLOW && self.role != Role::Poll;
        self.role == Role::Synchronize || self.error != 0 || is_slow
    }
}

fn add_calls(process: &mut ProcessRows, mut rows: Vec<CallRow>) {
    merge_nested(&mut rows);
    for row in &rows {
        if let Role::Graph(action) = row.role {
            process.graphs.add_call(GraphCall {
                start: row.start,
                end: row.end,
                tid: row.tid,
                action,
            });
        }
    }
    let captures = process.graphs.capture_periods();
    let is_captured = |row: &CallRow| {
        let next = captures.partition_point(|(_, end)| *end < row.start);
        captures
            .get(next)
            .is_some_and(|(begin, _)| *begin <= row.end)
    };
    let cut_after = start_of_cut_launches(process, &rows);
    for row in &rows {
        let must_have_work = row.role == Role::Launch && row.error == 0;
        let expects = match process.effects.get_mut(&row.correlation) {
            // Only the first call with an id counts as the launch.
            Some(launched_at @ None) => {
                *launched_at = Some(row.start);
                match must_have_work {
                    true => Some(Expects::OneOrMore),
                    false => Some(Expects::Any),
                }
            }
            Some(_) => None,
            None if row.has_effects || !must_have_work || is_captured(row) => None,
            None if row.end == NEVER || row.start > cut_after => Some(Expects::Any),
            None => Some(Expects::OneOrMore),
        };
        let call = Call {
            id: row.correlation,
            function: row.function,
            expects: expects.filter(|_| row.correlation != 0),
            is_reported: row.is_reported(),
            is_synchronizing: row.role == Role::Synchronize,
            error: row.error,
        };
        if call.expects.is_some() || call.is_reported {
            process.intervals.list.push(Interval {
                start: row.start,
                end: row.end,
                tid: row.tid,
                kind: Kind::Call(call),
            });
        }
    }
}

/// Makes one call of a call and those inside it: the driver's inside the runtime's, or the runtime's
/// inside the row that holds its backtrace. The rows end up sorted by thread and time.
fn merge_nested(rows: &mut Vec<CallRow>) {
    rows.sort_by_key(|row| (row.tid, row.start, Reverse(row.end)));
    rows.dedup_by(|inner, outer| {
        let is_same_call = inner.correlation == outer.correlation;
        let is_inside = inner.tid == outer.tid
            && inner.end <= outer.end
            && (is_same_call || inner.start < outer.end);
        if !is_inside || inner.has_effects && outer.has_effects && !is_same_call {
            return false;
        }
        if inner.has_effects {
            (outer.correlation, outer.has_effects) = (inner.correlation, true);
        }
        if outer.error == 0 && is_same_call && inner.role == outer.role {
            outer.error = inner.error;
        }
        true
    });
}

/// The time after which launches need not have work, because the profile ended before it ran.
///
/// That is so for the launches after the last one that has work, if the process neither waited for
/// them nor went on for long after its last work.
fn start_of_cut_launches(process: &ProcessRows, rows: &[CallRow]) -> i64 {
    let last_start = |is_wanted: fn(&CallRow) -> bool| {
        let wanted = rows.iter().filter(|row| is_wanted(row));
        wanted.map(|row| row.start).max()
    };
    let last_with_work = last_start(|row| row.role == Role::Launch && row.has_effects);
    let last_launch = last_start(|row| row.role == Role::Launch);
    let last_wait = last_start(|row| row.role == Role::Synchronize && row.end != NEVER);
    let horizon = process
        .last_work
        .map(|end| end.saturating_add(LAST_MOMENTS));
    match last_with_work {
        Some(time) if last_wait < last_with_work && last_launch <= horizon => time,
        _ => i64::MAX,
    }
}
