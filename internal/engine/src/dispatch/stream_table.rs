//! The table of live streams, by id and by the vendor's handle.

use gpu_annotate_core::backends::stream::StreamEntry;
use gpu_annotate_core::lock::Lock;
use gpu_annotate_core::map::{self, Map};
use gpu_annotate_types::stream::Vendor;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Handles below this are the null, legacy and per-thread streams, and serve as their own ids.
pub const BUILT_IN_STREAMS: u64 = 3;

#[derive(Default)]
struct Table {
    entries: Map<u64, StreamEntry>,
    ids: Map<usize, u64>,
}

static TABLE: Lock<Table> = Lock::new(Table {
    entries: map::empty(),
    ids: map::empty(),
});

/// Returns the id of the stream with this handle. If the stream is new, also returns its entry.
pub fn insert(vendor: Vendor, handle: usize) -> (u64, Option<StreamEntry>) {
    static NEXT_ID: AtomicU64 = AtomicU64::new(BUILT_IN_STREAMS);
    TABLE.with(|table| {
        if let Some(id) = table.ids.get(&handle) {
            return (*id, None);
        }
        let entry = StreamEntry {
            id: NEXT_ID.fetch_add(1, Relaxed),
            handle,
            vendor: Some(vendor),
            name: None,
        };
        table.ids.insert(handle, entry.id);
        table.entries.insert(entry.id, entry.clone());
        (entry.id, Some(entry))
    })
}

/// Removes the stream with this id, and returns its entry.
pub fn remove(id: u64) -> Option<StreamEntry> {
    TABLE.with(|table| {
        let entry = table.entries.remove(&id)?;
        table.ids.remove(&entry.handle);
        Some(entry)
    })
}

/// Returns the id of the live stream with this handle.
pub fn id_of(handle: usize) -> Option<u64> {
    TABLE.try_with(|table| table.ids.get(&handle).copied())?
}

/// Runs `work` on the live stream with this id. A built-in stream gets its entry on first use.
pub fn with_entry<R>(id: u64, work: impl FnOnce(&mut StreamEntry) -> R) -> Option<R> {
    TABLE.try_with(|table| {
        if id < BUILT_IN_STREAMS {
            table.entries.entry(id).or_insert(StreamEntry {
                id,
                handle: id as usize,
                vendor: None,
                name: None,
            });
        }
        table.entries.get_mut(&id).map(work)
    })?
}
