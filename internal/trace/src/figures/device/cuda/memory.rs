//! Follows CUDA's allocations: what each range allocated and never released, and each device's peak.
//!
//! Operations are reported out of order, so they wait here and are applied in the order of time.

use crate::event::{DeviceIdentity, DeviceMemory};
use crate::figures::cuda::Allocated;
use crate::figures::device::accounts::{Payer, Payers};
use crate::figures::key::RowId;
use crate::figures::sums::Figures;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// An operation may be reported this many operations late, and still count exactly.
const MOST_LATE: usize = 1 << 14;

/// An allocation or a release.
#[derive(Clone, Copy)]
pub struct Operation {
    time: u64,
    /// An index into [`Memory::devices`].
    device: usize,
    change: DeviceMemory,
}

impl Operation {
    /// The id of the launch whose ranges pay for the operation, if it is an allocation that has one.
    pub fn allocating_call(&self) -> Option<u64> {
        (!self.change.is_release && self.change.call != 0).then_some(self.change.call)
    }
}

#[derive(Clone)]
struct Device {
    name: String,
    scope: u64,
    total: u64,
    peak: u64,
}

#[derive(Clone, Default)]
pub struct Memory {
    waiting: Vec<(Operation, Arc<Payers>)>,
    devices: Vec<Device>,
    /// The allocations that have not been released, by address.
    live: FxHashMap<u64, (Operation, Arc<Payers>)>,
    /// How many bytes were allocated inside each row's ranges.
    allocated: FxHashMap<RowId, u64>,
}

impl Memory {
    /// Describes an operation for [`add`](Self::add).
    pub fn operation(
        &mut self,
        time: u64,
        change: &DeviceMemory,
        device: DeviceIdentity<'_>,
    ) -> Operation {
        let known = self.devices.iter().position(|it| it.scope == device.scope);
        let device = known.unwrap_or_else(|| {
            self.devices.push(Device {
                name: device.name.into(),
                scope: device.scope,
                total: 0,
                peak: 0,
            });
            self.devices.len() - 1
        });
        Operation {
            time,
            device,
            change: *change,
        }
    }

    /// Adds an operation and the ranges that were open at its call.
    pub fn add(&mut self, operation: Operation, payers: Arc<Payers>) {
        if self.waiting.len() == 2 * MOST_LATE {
            self.apply_earliest(MOST_LATE);
        }
        self.waiting.push((operation, payers));
    }

    pub fn add_to(mut self, figures: &mut Figures) {
        self.apply_earliest(self.waiting.len());
        let mut retained = FxHashMap::default();
        for (allocation, payers) in self.live.values() {
            charge(payers, allocation.change.bytes, &mut retained);
        }
        for (row, bytes) in self.allocated {
            let retained = retained.get(&row).copied().unwrap_or(0);
            let key = figures.rows[row].key().to_static();
            figures
                .cuda
                .allocated
                .insert(key, Allocated { bytes, retained });
        }
        for device in self.devices {
            figures
                .cuda
                .peaks
                .push((device.name, device.peak, device.total));
        }
    }

    fn apply_earliest(&mut self, count: usize) {
        self.waiting.sort_by_key(|(operation, _)| operation.time);
        for (operation, payers) in self.waiting.drain(..count) {
            let change = operation.change;
            // The release of memory that was allocated before the recording finds nothing.
            if let Some((released, _)) = self.live.remove(&change.address) {
                let device = &mut self.devices[released.device];
                device.total = device.total.saturating_sub(released.change.bytes);
            }
            if !change.is_release {
                let device = &mut self.devices[operation.device];
                device.total = device.total.saturating_add(change.bytes);
                device.peak = device.peak.max(device.total);
                charge(&payers, change.bytes, &mut self.allocated);
                self.live.insert(change.address, (operation, payers));
            }
        }
    }
}

/// Adds bytes to the sum of each row among the payers.
fn charge(payers: &Payers, bytes: u64, sums: &mut FxHashMap<RowId, u64>) {
    for payer in &payers.all {
        if let Payer::Row(row) = payer {
            let sum = sums.entry(*row).or_default();
            *sum = sum.saturating_add(bytes);
        }
    }
}
