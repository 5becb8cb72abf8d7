//! The names and identities of CUDA's streams and devices. Records carry only their numbers.

use gpu_annotate_core::lock::Lock;
use gpu_annotate_core::map::{self, Map};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

/// Once so many streams have names, the older half loses them. CUPTI's stream ids only go up.
const MAX_NAMED_STREAMS: usize = 8192;

#[derive(Default)]
struct Directory {
    /// The program's names, by CUPTI's stream id.
    stream_names: Map<u32, Arc<str>>,
    /// The program's names, by ordinal.
    device_names: Map<u32, Arc<str>>,
    uuids: Vec<[u8; 16]>,
    /// Makes up the identities of devices whose UUID is unknown.
    private_scopes: Option<RandomState>,
}

static DIRECTORY: Lock<Directory> = Lock::new(Directory {
    stream_names: map::empty(),
    device_names: map::empty(),
    uuids: Vec::new(),
    private_scopes: None,
});
static VERSION: AtomicU32 = AtomicU32::new(0);

fn change(change: impl FnOnce(&mut Directory)) {
    DIRECTORY.with(change);
    VERSION.fetch_add(1, SeqCst);
}

/// Returns a number that changes whenever a name or an identity does.
#[inline]
pub fn version() -> u32 {
    VERSION.load(SeqCst)
}

pub fn name_stream(stream: u32, name: Arc<str>) {
    change(|Directory { stream_names, .. }| {
        if stream_names.len() >= MAX_NAMED_STREAMS {
            let mut ids = Vec::from_iter(stream_names.keys().copied());
            let median = *ids.select_nth_unstable(MAX_NAMED_STREAMS / 2).1;
            stream_names.retain(|id, _| *id >= median);
        }
        stream_names.insert(stream, name);
    });
}

pub fn name_device(ordinal: u32, name: &str) {
    change(|directory| drop(directory.device_names.insert(ordinal, name.into())));
}

/// Stores the GPUs' UUIDs, by ordinal.
pub fn set_uuids(uuids: Vec<[u8; 16]>) {
    change(|directory| directory.uuids = uuids);
}

/// Returns the program's name for a stream, or else one made of its numbers.
pub fn stream_title(device: u8, stream: u32) -> Arc<str> {
    let named = DIRECTORY.with(|directory| directory.stream_names.get(&stream).cloned());
    named.unwrap_or_else(|| format!("CUDA {device} stream {stream}").into())
}

/// Returns the program's name for a device, or else `CUDA 0` and so on, and the number that identifies
/// the GPU. Without a UUID, that number is one that no other process uses.
pub fn describe_device(ordinal: u8) -> (Arc<str>, u64) {
    DIRECTORY.with(|directory| {
        let named = directory.device_names.get(&ordinal.into()).cloned();
        let name = named.unwrap_or_else(|| format!("CUDA {ordinal}").into());
        let scope = match directory.uuids.get(usize::from(ordinal)) {
            Some(uuid) => {
                let uuid = u128::from_be_bytes(*uuid);
                (uuid >> 64) as u64 ^ uuid as u64
            }
            None => {
                let hasher = directory.private_scopes.get_or_insert_default();
                hasher.hash_one(ordinal)
            }
        };
        (name, scope)
    })
}
