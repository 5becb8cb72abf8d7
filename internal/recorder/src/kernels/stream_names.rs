//! Connects the names that the program gives its streams to the ids that CUPTI's records use.
//!
//! A program can name any handle, and CUPTI crashes when it is asked about one that is not a stream. So
//! a name waits until a CUDA call has used its handle successfully.

use super::hash::index_of;
use crate::sessions::cuda::streams;
use gpu_annotate_core::backends::runtime::with_runtime_reentrant;
use gpu_annotate_core::backends::stream::StreamEntry;
use gpu_annotate_core::lock::Lock;
use gpu_annotate_core::map::{self, Map};
use gpu_annotate_sys::cupti::{ApiCall, Subscription};
use gpu_annotate_types::stream::{Change, Vendor};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

const FILTER_BITS: u32 = 12;
/// The handle `CU_STREAM_LEGACY`, which means the same stream as the null handle.
const LEGACY_STREAM: usize = 1;

/// The names whose streams have not been used yet, by handle.
static WAITING: Lock<Map<usize, Arc<str>>> = Lock::new(map::empty());
static IS_ANY_WAITING: AtomicBool = AtomicBool::new(false);
/// A counting Bloom filter of the waiting handles, so that launches on other streams take no lock.
static FILTER: [AtomicU32; 1 << FILTER_BITS] = [const { AtomicU32::new(0) }; 1 << FILTER_BITS];

fn canonical(handle: usize) -> usize {
    handle.max(LEGACY_STREAM)
}

fn filter_slot(handle: usize) -> &'static AtomicU32 {
    &FILTER[index_of(handle as u64, FILTER_BITS)]
}

/// Stores or removes a handle's waiting name, and returns the one that it had.
fn replace(handle: usize, name: Option<Arc<str>>) -> Option<Arc<str>> {
    WAITING.try_with(|waiting| {
        let before = waiting.remove(&handle);
        if let Some(name) = name {
            waiting.insert(handle, name);
            filter_slot(handle).fetch_add(1, Relaxed);
        }
        filter_slot(handle).fetch_sub(before.is_some().into(), Relaxed);
        IS_ANY_WAITING.store(!waiting.is_empty(), Relaxed);
        before
    })?
}

/// Follows a change in the registry of streams.
pub fn stream_changed(change: Change, stream: &StreamEntry) {
    let name = match (change, &stream.name) {
        _ if stream.vendor == Some(Vendor::Hip) => return,
        (Change::Name, Some(name)) => Some(name.get().as_str().into()),
        (Change::Destroy, Some(_)) => None,
        _ => return,
    };
    replace(canonical(stream.handle), name);
}

#[inline(always)]
pub fn is_any_waiting() -> bool {
    IS_ANY_WAITING.load(Relaxed)
}

/// Gives the stream of a call that is returning its waiting name, if it has one.
#[inline]
pub fn after_call(call: ApiCall<'_>) {
    if !is_any_waiting() {
        return;
    }
    let is_waiting = |handle: &usize| filter_slot(*handle).load(Relaxed) > 0;
    let Some(handle) = call.stream().map(canonical).filter(is_waiting) else {
        return;
    };
    with_runtime_reentrant(|_| {
        let name = replace(handle, None)?;
        streams::name_stream(call.stream_id(Subscription::get()?.cupti())?, name);
        Some(())
    });
}
