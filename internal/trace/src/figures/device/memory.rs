//! Follows CUDA's allocations: what each range allocated and never released, and each device's peak.
//!
//! Operations are reported out of order, so they wait here and are applied in the order of time.

use super::accounts::{Account, Payer};
use crate::event::{DeviceIdentity, DeviceMemory};
use crate::figures::cuda::Allocated;
use crate::figures::key::RowId;
use crate::figures::sums::Figures;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// An operation may be reported this many operations late, and still count exactly.
const MOST_LATE: usize = 1 << 14;

#[derive(Clone)]
struct Operation {
    time: u64,
    /// An index into [`Memory::devices`].
    device: usize,
    address: u64,
    bytes: u64,
    /// The account of the allocating call, or `None` for a release.
    account: Option<Arc<Account>>,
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
    waiting: Vec<Operation>,
    devices: Vec<Device>,
    /// The allocations that have not been released, by address.
    live: FxHashMap<u64, Operation>,
    /// How many bytes were allocated inside each row's ranges.
    allocated: FxHashMap<RowId, u64>,
}

impl Memory {
    pub fn add(
        &mut self,
        time: u64,
        memory: &DeviceMemory,
        device: DeviceIdentity<'_>,
        account: Option<Arc<Account>>,
    ) {
        if self.waiting.len() == 2 * MOST_LATE {
            self.apply_earliest(MOST_LATE);
        }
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
        self.waiting.push(Operation {
            time,
            device,
            address: memory.address,
            bytes: memory.bytes,
            account,
        });
    }

    pub fn add_to(mut self, figures: &mut Figures) {
        self.apply_earliest(self.waiting.len());
        let mut retained = FxHashMap::default();
        for allocation in self.live.values() {
            allocation.charge(&mut retained);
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
        self.waiting.sort_by_key(|operation| operation.time);
        for operation in self.waiting.drain(..count) {
            // The release of memory that was allocated before the recording finds nothing.
            if let Some(released) = self.live.remove(&operation.address) {
                let device = &mut self.devices[released.device];
                device.total = device.total.saturating_sub(released.bytes);
            }
            if operation.account.is_some() {
                let device = &mut self.devices[operation.device];
                device.total = device.total.saturating_add(operation.bytes);
                device.peak = device.peak.max(device.total);
                operation.charge(&mut self.allocated);
                self.live.insert(operation.address, operation);
            }
        }
    }
}

impl Operation {
    /// Adds its bytes to the sum of each row that was open at the allocating call.
    fn charge(&self, sums: &mut FxHashMap<RowId, u64>) {
        let payers = self.account.as_ref().and_then(|account| account.get());
        for payer in payers.iter().flat_map(|payers| &payers.all) {
            if let Payer::Row(row) = payer {
                let sum = sums.entry(*row).or_default();
                *sum = sum.saturating_add(self.bytes);
            }
        }
    }
}
