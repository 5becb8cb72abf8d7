//! Each process's own device work: its kernels and queues for `--by rank`, and which devices were
//! mostly idle. Unlike `--idle`, this takes no second pass, and no memory for each piece of work.

use super::{add, group_of_work};
use crate::analysis::query::Query;
use crate::analysis::sources::Sources;
use crate::model::Device;
use crate::model::ProcessInfo;
use foldhash::HashMap;
use gpu_annotate_trace::{
    BusyTime, DeviceFigures, DeviceWork, Figures, KernelRow, QueueRow, Report,
};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// One process's work on each device.
pub struct Load {
    devices: HashMap<Device, OnDevice>,
    /// The end of the latest time in which nothing was recorded.
    pub resumed: u64,
    /// With `--by rank`: its rank, its group and its work.
    apart: Option<(Option<u64>, String, DeviceFigures)>,
}

struct OnDevice {
    busy: BusyTime,
    first: u64,
    last: u64,
}

pub struct IdleDevice {
    pub name: String,
    /// Too little if the work of several processes overlapped on it.
    pub idle: u64,
    /// From its first work to its last.
    pub span: u64,
}

impl Load {
    pub fn new(query: &Query, process: &ProcessInfo) -> Self {
        let group = group_of_work(query, process);
        Self {
            devices: HashMap::default(),
            resumed: 0,
            apart: (!group.is_empty())
                .then(|| (process.rank, group, DeviceFigures::new(query.options()))),
        }
    }

    pub fn add(&mut self, device: &Device, work: &DeviceWork<'_>) {
        if let Some((.., figures)) = &mut self.apart {
            figures.work(work);
        }
        if work.duration().is_none() {
            return;
        }
        let known = match self.devices.get_mut(device) {
            Some(known) => known,
            None => self.devices.entry(device.clone()).or_insert(OnDevice {
                busy: BusyTime::default(),
                first: work.begin,
                last: work.end,
            }),
        };
        known.busy.add(work.begin, work.end);
        known.first = known.first.min(work.begin);
        known.last = known.last.max(work.end);
    }
}

/// Replaces the report's kernels and queues with those of each rank. Namesakes stay together.
pub fn split_by_rank(report: &mut Report, query: &Query, loads: &[Load]) {
    let mut ranks = BTreeMap::new();
    for (rank, group, work) in loads.iter().filter_map(|load| load.apart.as_ref()) {
        let all = ranks
            .entry((rank, group))
            .or_insert_with(|| Figures::new(query.options()));
        all.merge(&work.figures());
    }
    let names = report.kernels.drain(..).map(|kernel| kernel.name);
    let places: HashMap<_, _> = names.zip(0..).collect();
    report.queues.clear();
    for ((_, group), figures) in ranks {
        let (own, group) = (figures.report(), || group.clone());
        report
            .kernels
            .extend(own.kernels.into_iter().map(|row| KernelRow {
                group: group(),
                ..row
            }));
        report
            .queues
            .extend(own.queues.into_iter().map(|row| QueueRow {
                group: group(),
                ..row
            }));
    }
    report
        .kernels
        .sort_by_key(|kernel| places.get(&kernel.name).copied().unwrap_or(usize::MAX));
    report.queues.sort_by(|a, b| a.title.cmp(&b.title));
}

/// The one that was idle longest is first. `loads` has that of each process.
pub fn mostly_idle(sources: &Sources, loads: &[Load]) -> Vec<IdleDevice> {
    let mut devices = BTreeMap::new();
    for (process, load) in loads.iter().enumerate() {
        for (device, own) in &load.devices {
            let (_, (busy, first, last)) =
                (devices.entry(device.clone())).or_insert((process, (0, own.first, own.last)));
            // Of a device whose work was not all recorded, nothing can be said.
            let is_whole = load.resumed <= own.first;
            add(busy, if is_whole { own.busy.busy() } else { u64::MAX });
            (*first, *last) = (own.first.min(*first), own.last.max(*last));
        }
    }
    let mut idle = Vec::new();
    for (name, (busy, first, last)) in with_names(sources, devices) {
        let span = last - first;
        if busy < span / 2 {
            idle.push(IdleDevice {
                name,
                idle: span - busy,
                span,
            });
        }
    }
    idle.sort_by_key(|device| Reverse(device.idle));
    idle
}

/// Each device comes with the index of a process that used it, which tells it from its namesakes.
pub fn with_names<T>(sources: &Sources, devices: BTreeMap<Device, (usize, T)>) -> Vec<(String, T)> {
    let mut namesakes = HashMap::<String, usize>::default();
    for device in devices.keys() {
        *namesakes.entry(device.name.clone()).or_default() += 1;
    }
    let facts = |process: usize| sources.processes[process].info();
    let mut devices = Vec::from_iter(devices);
    devices.sort_by_key(|(_, (process, _))| facts(*process).rank);
    let named = |(Device { name, .. }, (process, value))| match namesakes[&name] {
        1 => (name, value),
        _ => (format!("{name} [{}]", facts(process).short_title()), value),
    };
    devices.into_iter().map(named).collect()
}
