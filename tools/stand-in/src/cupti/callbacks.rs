//! The subscriber, who hears only the callbacks that it has enabled.

use super::status::{self, INVALID_PARAMETER, OTHER_SUBSCRIBER, SUCCESS, Status, checked};
use crate::handles::{Handle, Object};
use crate::settings::RELEASE;
use std::collections::BTreeSet;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::{from_ref, null};
use std::sync::RwLock;
use std::sync::atomic::Ordering::SeqCst;

pub const DRIVER: u32 = 1;
pub const RUNTIME: u32 = 2;
pub const RESOURCE: u32 = 3;
const STATE: u32 = 6;

pub const STREAM_CREATED: u32 = 3;
pub const GRAPH_CREATED: u32 = 9;
pub const GRAPH_DESTROYED: u32 = 10;
pub const NODE_CREATED: u32 = 13;
pub const EXECUTABLE_CREATED: u32 = 18;
pub const NODE_CLONED: u32 = 20;
/// The first of the resource callbacks that release 13 added.
pub const NODE_UPDATED: u32 = 22;
const FATAL_ERROR: u32 = 1;

/// An upper bound of the callback ids in any domain.
const ID_LIMIT: u32 = 2048;
const SUBSCRIBER_HANDLE: Handle = 0x5000;

type Callback = extern "C" fn(usize, u32, u32, *const c_void);

struct Subscriber {
    callback: Callback,
    user_data: usize,
    /// The domain and id of each enabled callback.
    enabled: BTreeSet<(u32, u32)>,
}

static SUBSCRIBER: RwLock<Option<Subscriber>> = RwLock::new(None);

pub fn has_subscriber() -> bool {
    SUBSCRIBER.read().unwrap().is_some()
}

#[unsafe(no_mangle)]
extern "C" fn cuptiSubscribe(handle: &mut Handle, callback: Callback, user_data: usize) -> Status {
    checked("cuptiSubscribe", || {
        let mut subscriber = SUBSCRIBER.write().unwrap();
        if subscriber.is_some() {
            return OTHER_SUBSCRIBER;
        }
        status::OWNER.store(std::process::id(), SeqCst);
        *subscriber = Some(Subscriber {
            callback,
            user_data,
            enabled: BTreeSet::new(),
        });
        *handle = SUBSCRIBER_HANDLE;
        SUCCESS
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuptiUnsubscribe(handle: Handle) -> Status {
    assert_eq!(handle, SUBSCRIBER_HANDLE);
    *SUBSCRIBER.write().unwrap() = None;
    println!("unsubscribed");
    SUCCESS
}

fn exists(domain: u32, id: u32) -> bool {
    let limit = match domain {
        RESOURCE if *RELEASE < 13 => NODE_UPDATED,
        STATE if *RELEASE < 12 => 0,
        DRIVER..=STATE => ID_LIMIT,
        _ => 0,
    };
    (1..limit).contains(&id)
}

#[unsafe(no_mangle)]
extern "C" fn cuptiEnableCallback(enable: u32, handle: Handle, domain: u32, id: u32) -> Status {
    checked("cuptiEnableCallback", || {
        match &mut *SUBSCRIBER.write().unwrap() {
            Some(subscriber) if handle == SUBSCRIBER_HANDLE && exists(domain, id) => {
                match enable {
                    0 => subscriber.enabled.remove(&(domain, id)),
                    _ => subscriber.enabled.insert((domain, id)),
                };
                SUCCESS
            }
            _ => INVALID_PARAMETER,
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuptiEnableDomain(enable: u32, handle: Handle, domain: u32) -> Status {
    let ids = (1..ID_LIMIT).filter(|id| exists(domain, *id));
    let results = ids.map(|id| cuptiEnableCallback(enable, handle, domain, id));
    results.max().unwrap_or(INVALID_PARAMETER)
}

/// Calls the subscriber if it has enabled this callback, and returns whether it had.
fn notify<T>(domain: u32, id: u32, data: &T) -> bool {
    let listener = match &*SUBSCRIBER.read().unwrap() {
        Some(subscriber) if subscriber.enabled.contains(&(domain, id)) => {
            (subscriber.callback, subscriber.user_data)
        }
        _ => return false,
    };
    listener.0(listener.1, domain, id, from_ref(data).cast());
    true
}

/// One call of the CUDA driver or runtime.
#[derive(Clone)]
pub struct ApiCall {
    pub domain: u32,
    pub id: u32,
    pub name: &'static CStr,
    /// The name of the kernel that the call launches.
    pub symbol: Option<&'static CStr>,
    pub context: u32,
    pub correlation: u32,
    /// The call's `_params` struct, as machine words.
    pub parameters: [u64; 8],
}

/// `CUpti_CallbackData`.
#[repr(C)]
struct CallData {
    is_exit: u32,
    name: *const c_char,
    parameters: *const u64,
    result: *const i32,
    symbol: *const c_char,
    context: Handle,
    context_id: u32,
    correlation_data: *mut u64,
    correlation: u32,
}

impl ApiCall {
    /// Announces the entry. Returns the word that the subscriber may keep until the exit.
    pub fn enter(&self) -> u64 {
        let mut correlation_data = 0;
        self.announce(None, &mut correlation_data);
        correlation_data
    }

    pub fn exit(&self, result: i32, mut correlation_data: u64) {
        self.announce(Some(&result), &mut correlation_data);
    }

    fn announce(&self, result: Option<&i32>, correlation_data: &mut u64) {
        let data = CallData {
            is_exit: result.is_some().into(),
            name: self.name.as_ptr(),
            parameters: self.parameters.as_ptr(),
            result: result.map_or(null(), from_ref),
            symbol: self.symbol.map_or(null(), CStr::as_ptr),
            context: Object::Context.handle(self.context),
            context_id: self.context,
            correlation_data,
            correlation: self.correlation,
        };
        notify(self.domain, self.id, &data);
    }
}

/// `CUpti_GraphData`.
#[repr(C)]
#[derive(Clone, Default)]
pub struct GraphData {
    pub graph: Handle,
    pub original_graph: Handle,
    pub node: Handle,
    pub original_node: Handle,
    pub node_type: i32,
    pub dependency: Handle,
    pub executable: Handle,
}

/// `CUpti_ResourceData`.
#[repr(C)]
struct ResourceData<'a> {
    context: Handle,
    stream: Handle,
    descriptor: &'a GraphData,
}

pub fn announce_resource(id: u32, context: u32, stream: Handle, descriptor: &GraphData) {
    let data = ResourceData {
        context: Object::Context.handle(context),
        stream,
        descriptor,
    };
    notify(RESOURCE, id, &data);
}

/// Tells the subscriber that CUPTI has given up, and drops it. Returns false if it was not listening.
pub fn give_up(result: Status) -> bool {
    let was_heard = notify(STATE, FATAL_ERROR, &[result as u64, 0]);
    if was_heard {
        *SUBSCRIBER.write().unwrap() = None;
    }
    was_heard
}
