//! The registry of tracked allocations, with each device's live and peak bytes.

use crate::id::unique_id;
use crate::lock::Lock;
use crate::map::{self, Map};
use gpu_annotate_types::allocation::{self, Allocation, Error, ErrorKind};
use gpu_annotate_types::device::Device;
use gpu_annotate_types::readable::Bytes;
use std::fmt::Write;

/// The maximum number of unreleased allocations that the summary lists for each device.
const MAX_LISTED: usize = 10;

#[derive(Default)]
pub struct Registry {
    /// The live allocations by id. Ids increase over time, so they also give the order of creation.
    live: Map<u64, Allocation>,
    /// The ids of the allocations that `memory::track` made, whose names must be unique.
    by_name: Map<String, u64>,
    devices: Map<Device, Usage>,
}

/// One device's live and peak bytes, as `u128` so that no sum can overflow.
#[derive(Clone, Copy, Default)]
struct Usage {
    live: u128,
    peak: u128,
}

pub static REGISTRY: Lock<Registry> = Lock::new(Registry {
    live: map::empty(),
    by_name: map::empty(),
    devices: map::empty(),
});

fn saturated(bytes: u128) -> u64 {
    bytes.try_into().unwrap_or(u64::MAX)
}

impl Registry {
    /// Registers an allocation whose name may repeat, and returns its id.
    pub fn insert(&mut self, allocation: &Allocation) -> u64 {
        let usage = self.devices.entry(allocation.device).or_default();
        usage.live += allocation.bytes as u128;
        usage.peak = usage.peak.max(usage.live);
        let id = unique_id();
        self.live.insert(id, allocation.clone());
        id
    }

    /// Registers an allocation under a unique name, by which it is later released.
    pub fn insert_by_name(&mut self, allocation: &Allocation) -> Result<u64, Error> {
        if self.by_name.contains_key(allocation.name()) {
            return Err(allocation::name_in_use(allocation.name().into()));
        }
        let live = self.live_bytes(allocation.device);
        if live.checked_add(allocation.bytes as u64).is_none() {
            return Err(allocation::error(ErrorKind::Overflow));
        }
        let id = self.insert(allocation);
        self.by_name.insert(allocation.name().into(), id);
        Ok(id)
    }

    pub fn remove(&mut self, id: u64) -> Option<Allocation> {
        let allocation = self.live.remove(&id)?;
        if self.id_of(allocation.name()) == Some(id) {
            self.by_name.remove(allocation.name());
        }
        self.devices.get_mut(&allocation.device)?.live -= allocation.bytes as u128;
        Some(allocation)
    }

    pub fn id_of(&self, name: &str) -> Option<u64> {
        self.by_name.get(name).copied()
    }

    pub fn contains(&self, id: u64) -> bool {
        self.live.contains_key(&id)
    }

    /// Returns the ids of the live allocations, oldest first.
    pub fn ids(&self) -> Vec<u64> {
        let mut ids: Vec<_> = self.live.keys().copied().collect();
        ids.sort_unstable();
        ids
    }

    pub fn live_bytes(&self, device: Device) -> u64 {
        self.devices
            .get(&device)
            .map_or(0, |usage| saturated(usage.live))
    }

    pub fn peak_bytes(&self, device: Device) -> u64 {
        let usage = self.devices.get(&device);
        usage.map_or(0, |usage| saturated(usage.peak))
    }

    /// Finds the allocation registered under this unique name, or else the oldest with this name.
    pub fn find(&self, name: &str) -> Option<Allocation> {
        let has_name = |id: &&u64| self.live[*id].name() == name;
        let oldest = || self.live.keys().filter(has_name).min().copied();
        let id = self.id_of(name).or_else(oldest)?;
        self.live.get(&id).cloned()
    }

    /// Returns copies of the live allocations, oldest first.
    #[cold]
    pub fn list(&self) -> Vec<Allocation> {
        self.ids().iter().map(|id| self.live[id].clone()).collect()
    }

    fn report(&self) -> String {
        let mut report = String::new();
        let mut devices: Vec<_> = self.devices.iter().collect();
        devices.sort_unstable_by_key(|(device, _)| **device);
        for (device, usage) in devices {
            let (peak, live) = (Bytes(saturated(usage.peak)), Bytes(saturated(usage.live)));
            let _ = writeln!(
                report,
                "Memory on {device}: peak {peak}, never released {live} (only `Tracked` allocations)"
            );

            let on_device = self.live.iter().filter(|(_, live)| live.device == *device);
            let mut left: Vec<_> = on_device.collect();
            left.sort_unstable_by_key(|(id, allocation)| (usize::MAX - allocation.bytes, **id));
            let (largest, others) = left.split_at(left.len().min(MAX_LISTED));
            for (_, allocation) in largest {
                let _ = writeln!(report, "  {allocation}");
            }
            if !others.is_empty() {
                let bytes = others.iter().map(|(_, other)| other.bytes as u128).sum();
                let (count, bytes) = (others.len(), Bytes(saturated(bytes)));
                let _ = writeln!(report, "  and {count} more, of {bytes} together");
            }
        }
        report
    }
}

/// Returns the summary's lines about each device's peak memory and unreleased allocations.
pub fn report() -> String {
    REGISTRY
        .try_with(|registry| registry.report())
        .unwrap_or_default()
}
