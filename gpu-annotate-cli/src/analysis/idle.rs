//! `--idle`: where the host stood while devices had nothing to run, and where it waited for them.

use super::device::Joined;
use super::device::helpers::Owners;
use super::gaps::{Cause, DeviceActivity};
use super::math::add;
use foldhash::HashMap;
use gpu_annotate_trace::{Key, Row, RowKind};
use serde::Serialize;

/// The Starved and Wait times of all rows.
#[derive(Default)]
pub struct Idle {
    /// By the key of a push/pop row. `None` is the time outside any range.
    pub rows: HashMap<Option<Key<'static>>, HostTimes>,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct HostTimes {
    pub starved_ns: u64,
    pub wait_ns: u64,
}

impl Idle {
    pub fn new(processes: &[Joined], devices: &[DeviceActivity]) -> Self {
        let owners: Vec<_> = processes
            .iter()
            .map(|joined| Owners::new(&joined.threads))
            .collect();
        // By process and row.
        let mut times = HashMap::<(usize, Option<u32>), HostTimes>::default();
        for gap in devices.iter().flat_map(|device| &device.gaps) {
            let Cause::Launch {
                launched,
                process,
                work,
            } = gap.cause
            else {
                continue;
            };
            let (process, joined) = (process as usize, &processes[process as usize]);
            if let Some(launch) = joined.launch_of(&joined.work[work as usize]) {
                owners[process].visit(
                    launch.handover.1,
                    gap.begin,
                    launched,
                    |scope, begin, end| {
                        let row = times
                            .entry((process, joined.scopes.row(scope)))
                            .or_default();
                        add(&mut row.starved_ns, end - begin);
                    },
                );
            }
        }
        for (process, joined) in processes.iter().enumerate() {
            for wait in joined.kept_waits() {
                let row = times
                    .entry((process, joined.scopes.row(wait.call.scope)))
                    .or_default();
                add(&mut row.wait_ns, wait.duration());
            }
        }

        let mut idle = Self::default();
        for ((process, row), own) in times {
            let key = row.map(|row| processes[process].keys[row as usize].clone());
            let all = idle.rows.entry(key).or_default();
            add(&mut all.starved_ns, own.starved_ns);
            add(&mut all.wait_ns, own.wait_ns);
        }
        idle
    }

    pub fn of_row(&self, row: &Row) -> HostTimes {
        let times = self.rows.get(&Some(row.key.clone()));
        times
            .filter(|_| row.kind == RowKind::Nested)
            .copied()
            .unwrap_or_default()
    }

    pub fn outside_ranges(&self) -> HostTimes {
        self.rows.get(&None).copied().unwrap_or_default()
    }
}
