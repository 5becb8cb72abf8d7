//! Adds what the launch join knows to a process's tallies: kernels, device times, waits and latencies.

use super::batches::Batches;
use super::tally::{CallTally, ProcessTally, RowName, Timings};
use crate::analysis::device::Joined;
use crate::analysis::device::busy::Grouping;
use crate::analysis::device::charges::device_times;
use crate::analysis::device::helpers::Owners;
use crate::analysis::device::kernels::kernel_rows;
use crate::analysis::device::scopes::{OUTSIDE, ScopeId, ScopeKind};
use crate::analysis::math::add;
use crate::model::End;
use foldhash::{HashMap, HashSet};
use gpu_annotate_trace::{Key, RowKind};

/// The device figures of some calls of one row.
#[derive(Default)]
struct DeviceTally {
    less_waiting: Timings,
    has_waited: bool,
    time: u64,
    device: Batches,
    latency: Batches,
    /// The calls that had device time, with one for each replay of a captured range.
    calls_with_work: u64,
    is_captured: bool,
}

fn range_name(joined: &Joined, row: u32) -> RowName {
    (joined.keys[row as usize].clone(), Some(RowKind::Nested))
}

/// Adds a row for each kernel.
pub fn add_kernels(joined: &Joined, tally: &mut ProcessTally) {
    let name = |kernel: u32| {
        let kernel = &joined.kernels[kernel as usize];
        let key = Key {
            name: joined.name(kernel.name).into(),
            group: kernel.group.as_str().into(),
            ..Key::default()
        };
        (key.to_static(), None)
    };
    let mut batches = vec![Batches::default(); joined.kernels.len()];
    let mut callers = HashSet::default();
    let mut in_order: Vec<_> = joined.work.iter().filter(|work| work.weight > 0).collect();
    in_order.sort_by_key(|work| (work.begin, work.end));
    for work in in_order {
        batches[work.kernel as usize].add(1, work.duration());
        let launched_in = joined
            .launch_of(work)
            .map_or(OUTSIDE, |launch| launch.payers.scope);
        callers.insert((work.kernel, joined.scopes.row(launched_in)));
    }
    for (kernel, batches) in (0..).zip(batches).filter(|(_, batches)| batches.has_time()) {
        tally
            .rows
            .entry(name(kernel))
            .or_default()
            .all
            .timings
            .batches
            .append(&batches);
    }
    for row in kernel_rows(joined) {
        let kernel = tally.rows.entry((row.key().to_static(), None)).or_default();
        kernel.all.timings.durations.merge(&row.durations);
    }
    let with_names =
        |(kernel, row): (u32, Option<u32>)| (name(kernel), row.map(|row| range_name(joined, row)));
    tally.callers.extend(callers.into_iter().map(with_names));
}

/// Adds the device figures of each range, and of the members that have tallies.
pub fn add_ranges(joined: &Joined, tally: &mut ProcessTally) {
    let scopes = &joined.scopes;
    let by_call = Grouping::of_scopes(joined, |scope| Some(scopes.call(scope)));
    let by_row = Grouping::of_scopes(joined, |scope| scopes.row(scope));
    let times = device_times(joined, &by_call, |scope| scope);
    let (waited, finished) = (by_call.sums(own_waits(joined)), ends_of_work(joined));
    let (earlier_work, replays) = (EarlierWork::new(joined), replay_counts(joined));

    let names = (0..joined.keys.len() as u32).map(|row| range_name(joined, row));
    let members: Vec<_> = names
        .map(|name| tally.rows.get(&name).map(|row| &row.members))
        .collect();
    let mut found = HashMap::<(u32, Option<u64>), DeviceTally>::default();
    let mut captured_callers = HashSet::default();
    for (id, scope) in scopes.iter() {
        let time = times.get(id as usize).map_or(0, |time| time.total);
        let has_tally = |hash: &u64| {
            members[scope.row as usize].is_some_and(|members| members.contains_key(hash))
        };
        let member = joined
            .name_hashes
            .get(id as usize)
            .copied()
            .flatten()
            .filter(has_tally);
        for member in [None].into_iter().chain(member.map(Some)) {
            let own = found.entry((scope.row, member)).or_default();
            if member.is_some() || by_row.is_outermost(id) {
                add(&mut own.time, time);
            }
            match scope.kind {
                ScopeKind::Call(End::Whole) if scope.began >= joined.since => {
                    let duration = scope.ended.saturating_sub(scope.began);
                    let waited = waited.get(id as usize).copied().unwrap_or(0);
                    own.less_waiting.record(duration.saturating_sub(waited));
                    own.has_waited |= waited > 0;
                    own.device.add(1, time);
                    own.calls_with_work += u64::from(time > 0);
                    let began = scope.began.max(earlier_work.end(scope.began));
                    own.latency.add(
                        1,
                        scope.ended.max(finished[id as usize]).saturating_sub(began),
                    );
                }
                ScopeKind::Captured(calls) if time > 0 => {
                    let calls = (f64::from(calls) * replays.get(&id).unwrap_or(&1.0))
                        .round()
                        .max(1.0) as u64;
                    own.device.add(calls, time);
                    own.calls_with_work += calls;
                    own.is_captured = true;
                    captured_callers.insert((scope.row, scopes.row(scope.parent)));
                }
                _ => {}
            }
        }
    }

    for ((row, member), own) in found
        .into_iter()
        .filter(|(_, own)| own.has_waited || own.time > 0)
    {
        let row = tally.rows.entry(range_name(joined, row)).or_default();
        match member.and_then(|hash| row.members.get_mut(&hash)) {
            Some((_, member)) => own.add_to(member),
            None => own.add_to(&mut row.all),
        }
    }
    let with_names = |(row, caller): (u32, Option<u32>)| {
        (
            range_name(joined, row),
            caller.map(|row| range_name(joined, row)),
        )
    };
    tally
        .callers
        .extend(captured_callers.into_iter().map(with_names));
}

impl DeviceTally {
    fn add_to(self, tally: &mut CallTally) {
        tally.less_waiting = self.has_waited.then_some(self.less_waiting);
        tally.device_time = self.time;
        tally.device = self.device;
        tally.latency = self.latency;
        tally.replayed_calls = if self.is_captured {
            self.calls_with_work
        } else {
            0
        };
    }
}

/// The time that each scope waited while it was the innermost, on its own thread or on a helper.
fn own_waits(joined: &Joined) -> Vec<u64> {
    let owners = Owners::new(&joined.threads);
    let mut waited = vec![0; joined.scopes.count()];
    for wait in joined.kept_waits() {
        let call = &wait.call;
        add(&mut waited[call.scope as usize], wait.duration());
        // A helper thread with ranges of its own holds up the other thread's range too.
        let inferred = owners.scope_around(&joined.scopes, call.thread, call.began, call.ended);
        if inferred != call.scope {
            add(&mut waited[inferred as usize], wait.duration());
        }
    }
    waited
}

/// For each scope, when the last work ended that was launched inside it, or 0.
fn ends_of_work(joined: &Joined) -> Vec<u64> {
    let mut ends = vec![0; joined.scopes.count()];
    let raise = |ends: &mut [u64], scope: ScopeId, end: u64| {
        ends[scope as usize] = ends[scope as usize].max(end)
    };
    for work in joined.kept_work() {
        raise(&mut ends, work.payers.scope, work.end);
        raise(&mut ends, work.payers.also, work.end);
    }
    for (id, scope) in joined.scopes.iter().rev() {
        let end = ends[id as usize];
        raise(&mut ends, scope.parent, end);
        raise(&mut ends, joined.scopes.call(id), end);
    }
    ends
}

/// The time of each launch, in order, with the latest end of its work and of all earlier launches' work.
struct EarlierWork(Vec<(u64, u64)>);

impl EarlierWork {
    fn new(joined: &Joined) -> Self {
        let launched = joined
            .work
            .iter()
            .filter_map(|work| Some((joined.launch_of(work)?.began, work.end)));
        let mut all: Vec<_> = launched.collect();
        all.sort_unstable();
        for index in 1..all.len() {
            all[index].1 = all[index].1.max(all[index - 1].1);
        }
        Self(all)
    }

    /// When the device finished all work that was launched before this time, or 0.
    fn end(&self, time: u64) -> u64 {
        let earlier = self.0.partition_point(|(launched, _)| *launched < time);
        self.0[..earlier].last().map_or(0, |(_, end)| *end)
    }
}

/// How often the calls of each captured scope were replayed: its launches over its graphs.
fn replay_counts(joined: &Joined) -> HashMap<ScopeId, f64> {
    let replayed = || {
        joined
            .kept_work()
            .filter(|work| work.graph != 0)
            .filter_map(|work| Some((work, work.launch?)))
    };
    let graphs: HashMap<_, _> = replayed()
        .map(|(work, launch)| (launch, work.graph))
        .collect();
    let measured = replayed().map(|(work, launch)| (work.payers.scope, launch));
    let estimated = joined
        .estimates
        .iter()
        .map(|estimate| (estimate.scope, estimate.launch));

    let (mut seen_launches, mut seen_graphs) = (HashSet::default(), HashSet::default());
    let mut counts = HashMap::<ScopeId, [f64; 2]>::default();
    for (innermost, launch) in measured.chain(estimated) {
        let is_captured = |id: &ScopeId| {
            *id != OUTSIDE && matches!(joined.scopes[*id].kind, ScopeKind::Captured(_))
        };
        let path = joined.scopes.path(innermost).take_while(is_captured);
        for scope in path.take_while(|scope| seen_launches.insert((*scope, launch))) {
            let [launches, distinct_graphs] = counts.entry(scope).or_default();
            *launches += 1.0;
            *distinct_graphs += f64::from(seen_graphs.insert((scope, graphs.get(&launch))));
        }
    }
    counts
        .into_iter()
        .map(|(scope, [launches, graphs])| (scope, launches / graphs))
        .collect()
}
