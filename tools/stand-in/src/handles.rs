//! CUDA's opaque handles. None is a valid address, and none equals CUPTI's id of the same object, so
//! a client must ask CUPTI to translate.

use std::collections::BTreeMap;
use std::sync::Mutex;

pub type Handle = u64;

/// What a handle refers to. The number is stored in the handle's top byte, and the id below it.
#[derive(Clone, Copy)]
pub enum Object {
    Context = 0x51,
    Stream,
    Graph,
    Executable,
    Node,
}

const ID_BITS: u32 = 56;
/// CUPTI's id of the default stream, as seen on an H100.
const DEFAULT_STREAM: u32 = 7;
/// `CU_STREAM_PER_THREAD`, the last of the three constant stream handles.
const PER_THREAD_STREAM: Handle = 2;

/// The streams whose real handles a log gives, with their ids.
static LOGGED_STREAMS: Mutex<BTreeMap<Handle, u32>> = Mutex::new(BTreeMap::new());
/// The device of each context id. A context that is missing here is on device 0.
static DEVICES: Mutex<BTreeMap<u32, u32>> = Mutex::new(BTreeMap::new());

impl Object {
    /// Returns the handle of the object with this id, or null for the id 0.
    pub fn handle(self, id: impl Into<u64>) -> Handle {
        match id.into() {
            0 => 0,
            id => (self as u64) << ID_BITS | id,
        }
    }

    /// Returns the object's id, unless the handle is null or refers to another kind of object.
    pub fn id(self, handle: Handle) -> Option<u64> {
        (handle >> ID_BITS == self as u64).then_some(handle & ((1 << ID_BITS) - 1))
    }
}

pub fn register_stream(handle: Handle, id: u32) {
    LOGGED_STREAMS.lock().unwrap().insert(handle, id);
}

pub fn stream_id(handle: Handle) -> Option<u32> {
    if handle <= PER_THREAD_STREAM {
        return Some(DEFAULT_STREAM);
    }
    let logged = LOGGED_STREAMS.lock().unwrap().get(&handle).copied();
    logged.or(Object::Stream.id(handle).map(|id| id as u32))
}

pub fn register_context(context: u32, device: u32) {
    DEVICES.lock().unwrap().insert(context, device);
}

pub fn device_of(context: Handle) -> Option<u32> {
    let context = Object::Context.id(context)? as u32;
    Some(DEVICES.lock().unwrap().get(&context).copied().unwrap_or(0))
}

pub fn device_count() -> u32 {
    DEVICES.lock().unwrap().values().max().unwrap_or(&0) + 1
}
