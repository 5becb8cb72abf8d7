//! The names of streams, which decoders look up because an event carries only the stream's id.

use gpu_annotate_core::lock::Lock;
use gpu_annotate_core::map::{self, Map};
use std::collections::VecDeque;
use std::sync::Arc;

/// This many destroyed streams keep their names, for events that are still to be decoded.
const DESTROYED_KEPT: usize = 4096;

#[derive(Default)]
struct Titles {
    by_id: Map<u64, Arc<str>>,
    /// The ids of destroyed streams that still have names, oldest first.
    destroyed: VecDeque<u64>,
}

static TITLES: Lock<Titles> = Lock::new(Titles {
    by_id: map::empty(),
    destroyed: VecDeque::new(),
});

pub fn set(id: u64, name: &str) {
    TITLES.with(|titles| titles.by_id.insert(id, name.into()));
}

/// Notes that a stream was destroyed. Returns whether the caller should now decode all records and
/// then call [`forget_oldest`].
pub fn note_destroyed(id: u64) -> bool {
    TITLES.with(|titles| {
        if titles.by_id.contains_key(&id) {
            titles.destroyed.push_back(id);
        }
        titles.destroyed.len() >= 2 * DESTROYED_KEPT
    })
}

pub fn forget_oldest() {
    TITLES.with(|titles| {
        let surplus = titles.destroyed.len().saturating_sub(DESTROYED_KEPT);
        for id in titles.destroyed.drain(..surplus) {
            titles.by_id.remove(&id);
        }
    });
}

/// Returns the title of the stream's track.
pub fn of(id: u64) -> Arc<str> {
    let named = TITLES.with(|titles| titles.by_id.get(&id).cloned());
    named.unwrap_or_else(|| match id {
        0 => "null stream".into(),
        1 => "legacy stream".into(),
        2 => "per-thread stream".into(),
        _ => format!("stream {id}").into(),
    })
}
