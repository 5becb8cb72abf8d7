//! `--idle`: why devices had nothing to run.
//!
//! The first pass collects all work and its launches, which give each device's gaps. The second
//! finds where the launching threads stood while they were late.

use super::load::with_names;
use super::walker::Rows;
use super::{add, pop, read_again, slot};
use crate::analysis::query::Query;
use crate::analysis::sources::Sources;
use crate::model::{Consumer, Device, Event, PerThread, Source, Thread};
use foldhash::HashMap;
use gpu_annotate_trace::{Key, Row, RowId, RowKind};
use serde::Serialize;
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Default)]
pub struct Idle {
    pub devices: Vec<DeviceTimes>,
    /// Of push/pop ranges.
    pub rows: HashMap<Key<'static>, HostTimes>,
    pub outside_ranges: HostTimes,
}

/// They add up to the time from its first work to the end of its last.
#[derive(Default, Serialize)]
pub struct DeviceTimes {
    pub name: String,
    pub busy_ns: u64,
    pub late_ns: u64,
    pub queued_ns: u64,
    pub unknown_ns: u64,
}

impl DeviceTimes {
    pub fn idle(&self) -> u64 {
        self.late_ns + self.queued_ns + self.unknown_ns
    }
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct HostTimes {
    pub starved_ns: u64,
    pub wait_ns: u64,
}

impl HostTimes {
    fn add(&mut self, other: Self) {
        add(&mut self.starved_ns, other.starved_ns);
        add(&mut self.wait_ns, other.wait_ns);
    }
}

/// One process's work, and when it was launched.
#[derive(Default)]
pub struct Launches {
    work: HashMap<Device, Vec<Work>>,
    launches: Vec<Launch>,
    /// The ends of the times in which nothing was recorded.
    resumed: Vec<u64>,
}

struct Work {
    begin: u64,
    end: u64,
    id: u64,
    /// An index into the sources.
    process: usize,
}

/// Of those with one id, the greatest counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Launch {
    id: u64,
    /// It is when the device got the work, and not when that was prepared.
    is_handover: bool,
    time: u64,
    thread: u64,
}

impl Consumer for Launches {
    fn event(&mut self, thread: &Arc<Thread>, time: u64, event: &Event<'_>) {
        let launch = |id, is_handover, time| Launch {
            id,
            is_handover,
            time,
            thread: thread.id,
        };
        match *event {
            Event::Launch(call) => self.launches.push(launch(call.id, false, call.returned)),
            Event::Launched { id } => self.launches.push(launch(id, true, time)),
            Event::Work { work, device, .. } if work.duration().is_some() => {
                let work = Work {
                    begin: work.begin,
                    end: work.end,
                    id: work.id,
                    process: 0,
                };
                match self.work.get_mut(device) {
                    Some(all) => all.push(work),
                    None => drop(self.work.insert(device.clone(), vec![work])),
                }
            }
            Event::Resume => self.resumed.push(time),
            _ => {}
        }
    }
}

impl Launches {
    /// The launch of the work that ends a gap, unless the recording does not cover the gap: the
    /// device may then have run work that is not in the file.
    fn after_gap(&self, gap_began: u64, work: &Work) -> Option<Launch> {
        let resumed = &self.resumed[self.resumed.partition_point(|time| *time <= gap_began)..];
        if work.id == 0 || resumed.first().is_some_and(|time| *time <= work.begin) {
            return None;
        }
        let up_to_it = self.launches.partition_point(|launch| launch.id <= work.id);
        let last = self.launches[..up_to_it].last();
        last.copied().filter(|launch| launch.id == work.id)
    }
}

/// For each thread of a process, when a device began (+1) and ceased (-1) to wait for its launch.
type Lateness = HashMap<u64, Vec<(u64, i8)>>;

impl Idle {
    pub fn new(sources: &Sources, query: &Query, mut processes: Vec<Launches>) -> Self {
        let mut devices = BTreeMap::new();
        for (process, launches) in processes.iter_mut().enumerate() {
            launches.launches.sort_unstable();
            launches.resumed.sort_unstable();
            for (device, work) in launches.work.drain() {
                let (_, all) = devices.entry(device).or_insert((process, Vec::new()));
                all.extend(work.into_iter().map(|work| Work { process, ..work }));
            }
        }
        let mut idle = Self::default();
        let mut lateness = vec![Lateness::default(); processes.len()];
        for (name, work) in with_names(sources, devices) {
            let times = split_gaps(work, &processes, &mut lateness);
            idle.devices.push(DeviceTimes { name, ..times });
        }
        drop(processes);
        if idle.devices.is_empty() {
            return idle;
        }
        for changes in lateness.iter_mut().flat_map(Lateness::values_mut) {
            changes.sort_unstable_by_key(|(time, change)| (*time, -change));
        }

        let read = |process: &dyn Source, late: &Lateness| host_times(process, query, late);
        for (key, times) in read_again(sources, &lateness, read).into_iter().flatten() {
            match key {
                Some(key) => idle.rows.entry(key).or_default().add(times),
                None => idle.outside_ranges.add(times),
            }
        }
        idle
    }

    pub fn of_row(&self, row: &Row) -> HostTimes {
        let times = self
            .rows
            .get(&row.key)
            .filter(|_| row.kind == RowKind::Nested);
        times.copied().unwrap_or_default()
    }
}

fn split_gaps(
    mut work: Vec<Work>,
    processes: &[Launches],
    lateness: &mut [Lateness],
) -> DeviceTimes {
    work.sort_unstable_by_key(|work| work.begin);
    let mut times = DeviceTimes::default();
    let mut busy_until = work[0].begin;
    for together in work.chunk_by(|a, b| a.begin == b.begin) {
        let begin = together[0].begin;
        if busy_until < begin {
            let launches = together.iter().filter_map(|work| {
                let launch = processes[work.process].after_gap(busy_until, work)?;
                Some((launch.time, work.process, launch.thread))
            });
            if let Some((launched, process, thread)) = launches.min() {
                let launched = launched.clamp(busy_until, begin);
                times.late_ns += launched - busy_until;
                times.queued_ns += begin - launched;
                if busy_until < launched {
                    let changes = lateness[process].entry(thread).or_default();
                    changes.extend([(busy_until, 1), (launched, -1)]);
                }
            } else {
                times.unknown_ns += begin - busy_until;
            }
            busy_until = begin;
        }
        let end = together
            .iter()
            .map(|work| work.end)
            .fold(busy_until, u64::max);
        times.busy_ns += end - busy_until;
        busy_until = end;
    }
    times
}

/// A thread, as the second pass goes through its time.
struct Host<'a> {
    stack: Vec<RowId>,
    now: u64,
    /// Those still to come of its [`Lateness`].
    changes: &'a [(u64, i8)],
    starving_devices: u64,
    waits_until: u64,
}

impl Host<'_> {
    /// Gives the times from the last call up to this one.
    fn advance(&mut self, time: u64) -> HostTimes {
        let mut times = HostTimes {
            starved_ns: 0,
            wait_ns: self.waits_until.min(time).saturating_sub(self.now),
        };
        loop {
            let next = self.changes.first().filter(|(at, _)| *at <= time);
            let until = next.map_or(time, |(at, _)| *at).max(self.now);
            add(
                &mut times.starved_ns,
                self.starving_devices.saturating_mul(until - self.now),
            );
            self.now = until;
            let Some((_, change)) = next else {
                return times;
            };
            self.starving_devices = self.starving_devices.wrapping_add_signed((*change).into());
            self.changes = &self.changes[1..];
        }
    }
}

/// By row, and with no key for the time outside any range.
fn host_times(
    process: &dyn Source,
    query: &Query,
    late: &Lateness,
) -> Vec<(Option<Key<'static>>, HostTimes)> {
    let new_host = |thread: u64| Host {
        stack: Vec::new(),
        now: 0,
        changes: late.get(&thread).map_or(&[], Vec::as_slice),
        starving_devices: 0,
        waits_until: 0,
    };
    let mut rows = Rows::new(query, process.info(), "");
    let mut hosts = PerThread::default();
    let mut of_rows: Vec<Option<(RowId, HostTimes)>> = Vec::new();
    let mut outside = HostTimes::default();
    process.replay(&mut |thread: &Arc<Thread>, time, event: &Event<'_>| {
        if !matches!(event, Event::Push(_) | Event::Pop { .. } | Event::Call(_)) {
            return;
        }
        let host = hosts.get(thread, || new_host(thread.id));
        let times = host.advance(time);
        match host.stack.last() {
            Some(row) => {
                let own = slot(&mut of_rows, row.index());
                own.get_or_insert((*row, HostTimes::default())).1.add(times);
            }
            None => outside.add(times),
        }
        match event {
            Event::Push(annotation) => host.stack.push(rows.of(thread, annotation)),
            Event::Pop { beneath, .. } => drop(pop(&mut host.stack, *beneath)),
            Event::Call(call) => host.waits_until = host.waits_until.max(call.end),
            _ => {}
        }
    });
    // A thread may launch after its last range, or have none.
    for thread in late.keys() {
        hosts.by_id(*thread, || new_host(*thread));
    }
    for mut host in hosts.drain() {
        outside.add(host.advance(u64::MAX));
    }
    let of_rows = of_rows.into_iter().flatten();
    let keyed = of_rows.map(|(row, times)| (Some(rows.key(row)), times));
    keyed.chain([(None, outside)]).collect()
}
