//! The names and identities of GPUs and streams.

use super::database::{Database, integer, text};
use super::ids::{ProcessKey, stable_hash};
use crate::formats::intervals::Queue;
use crate::model::Device;
use anyhow::Result;
use foldhash::{HashMap, HashSet};

/// Turns a process's own device and stream numbers into what the report shows.
///
/// Each process numbers the GPUs that it may see from 0 (its *ordinals*), while nsys numbers all the
/// GPUs of the machine.
#[derive(Default)]
pub struct Devices {
    /// The GPU behind a process id and an ordinal.
    visible: HashMap<(u32, i64), Gpu>,
    /// The machine's GPUs, each with its ordinal in nsys's own environment.
    installed: Vec<(Option<i64>, Gpu)>,
    /// Two processes mean different GPUs by one ordinal, so names use nsys's numbers.
    ordinals_clash: bool,
    /// The names that the program gave, by ordinal.
    device_names: HashMap<i64, String>,
    /// The names that the program gave, by process id and stream.
    stream_names: HashMap<(u32, i64), String>,
}

#[derive(Clone, Copy)]
struct Gpu {
    number: i64,
    uuid: Option<u128>,
}

impl Devices {
    pub fn load(database: &Database) -> Result<Self> {
        let mut devices = Self::default();
        database.each("TARGET_INFO_GPU", "id? cuDevice? uuid?", |row| {
            let (number, uuid) = (integer(row, 0).unwrap_or(0), parse_uuid(&text(row, 2)));
            let gpu = Gpu { number, uuid };
            devices.installed.push((integer(row, 1), gpu));
            Ok(())
        })?;
        let columns = "pid? cudaId? gpuId? uuid?";
        database.each("TARGET_INFO_CUDA_DEVICE", columns, |row| {
            if let [Some(pid), Some(ordinal), Some(number)] = [0, 1, 2].map(|at| integer(row, at)) {
                // A MIG instance has a UUID of its own.
                let uuid = parse_uuid(&text(row, 3)).or(devices.uuid_of(number));
                let gpu = Gpu { number, uuid };
                devices.visible.insert((pid as u32, ordinal), gpu);
            }
            Ok(())
        })?;
        devices.ordinals_clash = devices.do_ordinals_clash();

        database.each("TARGET_INFO_NVTX_CUDA_DEVICE", "deviceId? name?", |row| {
            let named = integer(row, 0).map(|ordinal| (ordinal, text(row, 1)));
            devices.device_names.extend(named);
            Ok(())
        })?;
        let columns = "processId? streamId? name?";
        database.each("TARGET_INFO_NVTX_CUDA_STREAM", columns, |row| {
            if let [Some(pid), Some(stream)] = [0, 1].map(|at| integer(row, at)) {
                let key = (pid as u32, stream);
                devices.stream_names.insert(key, text(row, 2));
            }
            Ok(())
        })?;
        devices.device_names.retain(|_, name| !name.is_empty());
        devices.stream_names.retain(|_, name| !name.is_empty());
        Ok(devices)
    }

    /// The device that a process knows by this ordinal. `session` tells GPUs of different files apart
    /// when the export has no UUID for them.
    pub fn device(&self, session: u64, process: ProcessKey, ordinal: i64) -> Device {
        let gpu = self.gpu(process, ordinal);
        let name = match self.device_names.get(&ordinal) {
            _ if self.ordinals_clash => format!("CUDA {}", gpu.number),
            Some(name) => name.clone(),
            None => format!("CUDA {ordinal}"),
        };
        let scope = match gpu.uuid {
            Some(uuid) => (uuid >> 64) as u64 ^ uuid as u64,
            None => stable_hash((session, process.machine(), gpu.number)),
        };
        Device { name, scope }
    }

    /// The stream with this device ordinal, context and stream number.
    pub fn queue(&self, session: u64, process: ProcessKey, ids: [i64; 3]) -> Queue {
        let [ordinal, context, stream] = ids;
        let device = self.device(session, process, ordinal);
        let title = match self.stream_names.get(&(process.pid(), stream)) {
            Some(name) => name.clone(),
            None => format!("{} stream {stream}", device.name),
        };
        let id = ((ordinal & 0xff) << 48 | (context & 0xffff) << 32 | stream & 0xffff_ffff) as u64;
        Queue { id, title, device }
    }

    fn gpu(&self, process: ProcessKey, ordinal: i64) -> Gpu {
        if let Some(gpu) = self.visible.get(&(process.pid(), ordinal)) {
            return *gpu;
        }
        // Older exports have no map for each process, so assume that it sees what nsys saw.
        let has_ordinal = |(own, gpu): &&(Option<i64>, Gpu)| own.unwrap_or(gpu.number) == ordinal;
        match self
            .installed
            .iter()
            .filter(has_ordinal)
            .collect::<Vec<_>>()[..]
        {
            [(_, only)] => *only,
            _ => Gpu {
                number: ordinal,
                uuid: None,
            },
        }
    }

    fn uuid_of(&self, number: i64) -> Option<u128> {
        let mut gpus = self.installed.iter().map(|(_, gpu)| gpu);
        gpus.find(|gpu| gpu.number == number)?.uuid
    }

    fn do_ordinals_clash(&self) -> bool {
        let pair = |((_, ordinal), gpu): (&(u32, i64), &Gpu)| (*ordinal, gpu.number);
        let pairs: HashSet<_> = self.visible.iter().map(pair).collect();
        let clashes = |a: &(i64, i64)| pairs.iter().any(|b| (a.0 == b.0) != (a.1 == b.1));
        pairs.iter().any(clashes)
    }
}

/// Reads `GPU-1a2b…` or the bare form. A UUID of zeros has been scrubbed, and identifies nothing.
fn parse_uuid(text: &str) -> Option<u128> {
    let digits: String = text.chars().filter(char::is_ascii_hexdigit).collect();
    let uuid = u128::from_str_radix(&digits, 16).ok()?;
    (uuid != 0).then_some(uuid)
}
