//! Finds each device's gaps, and when the work that ended each gap was launched.

use super::device::{Joined, Work};
use super::unrecorded::UnrecordedTimes;
use crate::model::{Device, ProcessInfo};
use foldhash::HashMap;
use serde::Serialize;
use std::collections::BTreeMap;

/// One device, with the work of all processes that use it.
pub struct DeviceActivity {
    pub times: DeviceTimes,
    /// Each process that uses the device, with its own index for the device.
    pub users: Vec<(usize, u32)>,
    /// The begin of the first work, and the end of the last.
    pub first: u64,
    pub last: u64,
    /// In order.
    pub gaps: Vec<Gap>,
}

/// Busy, late, queued and unknown add up to the time from a device's first work to the end of its last.
#[derive(Default, Serialize)]
pub struct DeviceTimes {
    pub name: String,
    pub busy_ns: u64,
    pub late_ns: u64,
    pub queued_ns: u64,
    pub unknown_ns: u64,
    /// The part of `busy_ns` in which a collective ran. That includes waiting for other ranks.
    #[serde(skip_serializing_if = "is_zero")]
    pub collective_ns: u64,
    /// The part of `unknown_ns` in which the device may have run work that the recording lacks.
    #[serde(skip)]
    pub unrecorded_ns: u64,
}

fn is_zero(time: &u64) -> bool {
    *time == 0
}

impl DeviceTimes {
    /// The time in which the device is known to have run nothing.
    pub fn idle(&self) -> u64 {
        self.late_ns + self.queued_ns + self.unknown_ns - self.unrecorded_ns
    }
}

/// A time in which the recording has no work on a device.
#[derive(Clone, Copy)]
pub struct Gap {
    pub begin: u64,
    pub end: u64,
    pub cause: Cause,
}

#[derive(Clone, Copy)]
pub enum Cause {
    /// The gap is late time until `launched`, and queued time after that.
    Launch {
        launched: u64,
        process: u32,
        /// An index into that process's work: the work that ends the gap.
        work: u32,
    },
    /// The recording lacks the launch of the work that ends the gap.
    Unknown,
    /// Recording was off, or records were lost, so the device may not have been idle.
    Unrecorded,
}

/// Whether a kernel is one of NCCL's or RCCL's, which spin until their peers arrive.
pub fn is_collective(kernel: &str) -> bool {
    let name = kernel.strip_prefix("void ").unwrap_or(kernel);
    name.starts_with("nccl") || name.starts_with("rccl")
}

/// All devices that ran work, in the order of their ranks.
pub fn devices(processes: &[(&ProcessInfo, &Joined)]) -> Vec<DeviceActivity> {
    // A scope identifies a GPU, which processes may know by different names. In older traces all
    // devices of a process have one scope, so those are told apart by their order.
    let mut users = BTreeMap::<(u64, usize), (&Device, Vec<(usize, u32)>)>::new();
    for (process, (_, joined)) in processes.iter().enumerate() {
        for (index, device) in (0..).zip(&joined.devices) {
            let earlier = joined.devices[..index as usize].iter();
            let order = earlier.filter(|other| other.scope == device.scope).count();
            let (_, users) = users
                .entry((device.scope, order))
                .or_insert((device, Vec::new()));
            users.push((process, index));
        }
    }
    let unrecorded = Vec::from_iter(
        (processes.iter()).map(|(process, joined)| UnrecordedTimes::of(process, joined)),
    );
    let activity =
        |(device, users): (&Device, _)| find_gaps(&device.name, users, processes, &unrecorded);
    let mut devices: Vec<_> = users.into_values().filter_map(activity).collect();
    devices.sort_by_cached_key(|device| {
        (
            processes[device.users[0].0].0.rank,
            device.times.name.clone(),
            device.users[0].0,
        )
    });

    let mut namesakes = HashMap::<String, usize>::default();
    for device in &devices {
        *namesakes.entry(device.times.name.clone()).or_default() += 1;
    }
    for device in devices
        .iter_mut()
        .filter(|device| namesakes[&device.times.name] > 1)
    {
        device.times.name += &format!(" [{}]", processes[device.users[0].0].0.short_title());
    }
    devices
}

/// `None` if the device ran nothing but the warm-up.
fn find_gaps(
    name: &str,
    users: Vec<(usize, u32)>,
    processes: &[(&ProcessInfo, &Joined)],
    unrecorded: &[UnrecordedTimes],
) -> Option<DeviceActivity> {
    let mut all = Vec::new();
    for &(process, device) in &users {
        let joined = processes[process].1;
        let own = (0..)
            .zip(&joined.work)
            .filter(|(_, work)| joined.device_of(work) == device);
        all.extend(own.map(|(index, work)| (work, process as u32, index)));
    }
    // The warm-up's work counts as long as it runs beside or between later work.
    let kept = || all.iter().filter(|(work, ..)| !work.is_skipped);
    let first = kept().map(|(work, ..)| work.begin).min()?;
    let last = kept().map(|(work, ..)| work.end).max()?;
    all.retain(|(work, ..)| work.end >= first && work.begin <= last);
    all.sort_by_key(|(work, ..)| work.begin);

    let unrecorded = UnrecordedTimes::union(users.iter().map(|(process, _)| &unrecorded[*process]));
    let cause = |begin: u64, &(work, process, index): &(&Work, u32, u32)| {
        let joined = processes[process as usize].1;
        match joined.launch_of(work) {
            _ if unrecorded.overlaps(begin, work.begin) => Cause::Unrecorded,
            Some(launch) => Cause::Launch {
                launched: launch.handover.0,
                process,
                work: index,
            },
            None => Cause::Unknown,
        }
    };
    let mut times = DeviceTimes {
        name: name.into(),
        ..DeviceTimes::default()
    };
    let (mut gaps, mut busy_until, mut collective_until) = (Vec::new(), first, first);
    for together in all.chunk_by(|a, b| a.0.begin == b.0.begin) {
        let (begin, end) = (busy_until, together[0].0.begin);
        if begin < end {
            // Of work that begins at the same time, the earliest launch counts.
            let earliest = together
                .iter()
                .map(|work| cause(begin, work))
                .min_by_key(|cause| match *cause {
                    Cause::Launch {
                        launched,
                        process,
                        work,
                    } => {
                        let joined = processes[process as usize].1;
                        let launch = joined.launch_of(&joined.work[work as usize]);
                        (
                            launched,
                            launch
                                .map(|launch| joined.threads[launch.handover.1 as usize].thread.id),
                        )
                    }
                    _ => (u64::MAX, None),
                });
            let mut gap = Gap {
                begin,
                end,
                cause: earliest.unwrap_or(Cause::Unknown),
            };
            times.add_gap(&mut gap);
            gaps.push(gap);
        }
        for &(work, process, _) in together {
            let end = work.end.min(last);
            times.busy_ns += end.saturating_sub(work.begin.max(busy_until));
            busy_until = busy_until.max(end);
            if is_collective(processes[process as usize].1.kernel_name(work)) {
                times.collective_ns += end.saturating_sub(work.begin.max(collective_until));
                collective_until = collective_until.max(end);
            }
        }
    }
    Some(DeviceActivity {
        times,
        users,
        first,
        last,
        gaps,
    })
}

impl DeviceTimes {
    /// Counts a gap, and moves its launch time into it.
    fn add_gap(&mut self, gap: &mut Gap) {
        match &mut gap.cause {
            Cause::Launch { launched, .. } => {
                *launched = (*launched).clamp(gap.begin, gap.end);
                self.late_ns += *launched - gap.begin;
                self.queued_ns += gap.end - *launched;
            }
            Cause::Unknown => self.unknown_ns += gap.end - gap.begin,
            Cause::Unrecorded => {
                self.unknown_ns += gap.end - gap.begin;
                self.unrecorded_ns += gap.end - gap.begin;
            }
        }
    }
}
