//! The table of CUDA's allocations, which `--cuda-memory-usage=true` records.

use super::database::{Database, integer};
use super::devices::Devices;
use super::ids::ProcessKey;
use super::session::Session;
use crate::formats::intervals::{Interval, Kind, NO_THREAD};
use anyhow::Result;
use foldhash::HashMap;

/// The values of `memKind` for device memory, arrays and managed memory. The others are host
/// memory, and the static variables of modules.
const ON_DEVICE: [i64; 3] = [2, 3, 4];
/// The value of `memoryOperationType` for a release.
const RELEASE: i64 = 1;

pub fn load(database: &Database, session: &mut Session, devices: &Devices) -> Result<()> {
    let mut indices = HashMap::default();
    let columns =
        "start globalPid deviceId address bytes memKind memoryOperationType correlationId?";
    database.each("CUDA_GPU_MEMORY_USAGE_EVENTS", columns, |row| {
        let [
            time,
            global_id,
            ordinal,
            address,
            bytes,
            kind,
            operation,
            call,
        ] = std::array::from_fn(|at| integer(row, at).unwrap_or(0));
        if !ON_DEVICE.contains(&kind) {
            return Ok(());
        }
        let key = ProcessKey::of(global_id);
        let process = session.processes.entry(key).or_default();
        let device = *indices.entry((key, ordinal)).or_insert_with(|| {
            let all = &mut process.intervals.devices;
            all.push(devices.device(session.id, key, ordinal));
            all.len() as u32 - 1
        });
        process.expect_call(call as u32);
        let kind = Kind::Memory {
            call: call as u32,
            device,
            address: address as u64,
            bytes: bytes.max(0) as u64,
            is_release: operation == RELEASE,
        };
        let interval = Interval::instant(session.clock.since_start(time), NO_THREAD, kind);
        process.intervals.list.push(interval);
        Ok(())
    })
}
