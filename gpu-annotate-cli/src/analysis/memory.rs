//! The peak of tracked allocations on each device, and those that were never released.
//!
//! The recorder samples a device's live bytes at each change, before it ends the allocation's range.
//! At exit it ends the ranges that are left, and samples nothing. So those that were never released
//! are the last to end, and add up to the last sample.

use crate::model::ProcessInfo;
use crate::model::{End, Label, Range};
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;

const DOMAIN: &str = "memory";
const COUNTER_PREFIX: &str = "live bytes on ";

/// One process's memory on one device, as the JSON has it.
#[derive(Clone, Serialize)]
pub struct Usage {
    /// `tracked` for the allocations that the program declares, and `cuda` for CUDA's own records.
    pub source: &'static str,
    pub process: String,
    pub device: String,
    pub peak_bytes: u64,
    pub never_released_bytes: u64,
    /// The allocations that were never released, largest first, without those from before the
    /// recording.
    pub never_released: Vec<Allocation>,
}

#[derive(Clone, Default, Serialize)]
pub struct Allocation {
    /// The allocation's name, with its size in brackets.
    pub name: String,
    pub bytes: u64,
    #[serde(skip)]
    began: u64,
    #[serde(skip)]
    ended: u64,
    /// The recording ended before the allocation's range did.
    #[serde(skip)]
    was_open: bool,
}

impl Allocation {
    /// Memory that is known only by a name and a size.
    pub fn new(name: String, bytes: u64) -> Self {
        Self {
            name,
            bytes,
            ..Self::default()
        }
    }
}

/// The `Tracked` allocations of one process.
pub struct TrackedAllocations {
    process: String,
    devices: BTreeMap<String, OnDevice>,
}

#[derive(Default)]
struct OnDevice {
    peak: u64,
    /// The time of the latest sample of live bytes.
    sampled_at: u64,
    live: u64,
    /// The allocations whose ranges ended at or after that sample.
    ended_later: Vec<Allocation>,
}

impl TrackedAllocations {
    pub fn new(process: &ProcessInfo) -> Self {
        Self {
            process: process.short_title(),
            devices: BTreeMap::new(),
        }
    }

    pub fn sample(&mut self, time: u64, counter: &Label, bytes: f64) {
        let device = counter.name.strip_prefix(COUNTER_PREFIX);
        let Some(device) = device.filter(|_| counter.domain == DOMAIN) else {
            return;
        };
        let device = self.devices.entry(device.into()).or_default();
        device.peak = device.peak.max(bytes as u64);
        if time >= device.sampled_at {
            (device.sampled_at, device.live) = (time, bytes as u64);
        }
    }

    pub fn life(&mut self, ended: u64, life: &Range<'_>) {
        let fields = life.annotation.fields;
        let (Some(device), Some(bytes)) = (fields.get("device"), fields.number("bytes")) else {
            return;
        };
        let device = self.devices.entry(device.to_string()).or_default();
        let later = &mut device.ended_later;
        if later.len() == later.capacity() {
            later.retain(|allocation| allocation.ended >= device.sampled_at);
            later.reserve(later.len());
        }
        later.push(Allocation {
            name: life.annotation.full_name().into(),
            bytes: bytes as u64,
            began: life.began,
            ended,
            was_open: life.end != End::Whole,
        });
    }

    pub fn usages(&self) -> Vec<Usage> {
        let usage = |(name, device): (&String, &OnDevice)| Usage {
            source: "tracked",
            process: self.process.clone(),
            device: name.clone(),
            peak_bytes: device.peak,
            never_released_bytes: device.live,
            never_released: device.never_released(),
        };
        let mut usages: Vec<_> = self.devices.iter().map(usage).collect();
        // The order is the summary's: the host, and then each vendor's devices by number.
        usages.sort_by_key(|usage| {
            (
                usage.device != "host",
                usage.device.starts_with("hip"),
                usage.device.len(),
            )
        });
        usages
    }
}

impl OnDevice {
    fn never_released(&self) -> Vec<Allocation> {
        let mut last = self.ended_later.clone();
        last.retain(|allocation| allocation.ended >= self.sampled_at);
        last.sort_by_key(|allocation| Reverse((allocation.was_open, allocation.ended)));
        let mut left = i128::from(self.live);
        let count = last.iter().take_while(|allocation| {
            let is_needed = left > 0;
            left -= if is_needed {
                allocation.bytes.into()
            } else {
                0
            };
            is_needed
        });
        let count = count.count();
        match left {
            0 => last.truncate(count),
            // The sizes do not add up, so some live memory dates from before the recording.
            _ => last.retain(|allocation| allocation.was_open),
        }
        last.sort_by_key(|allocation| (Reverse(allocation.bytes), allocation.began));
        last
    }
}
