//! The operations on streams, and each thread's current stream.

use crate::dispatch::stream_table::{self, BUILT_IN_STREAMS, with_entry};
use crate::entry::{with_runtime, with_runtime_and_text};
use crate::start_up::is_active;
use gpu_annotate_core::backends::runtime::Runtime;
use gpu_annotate_core::backends::runtime::with_runtime_reentrant;
use gpu_annotate_core::backends::stream::StreamEntry;
use gpu_annotate_core::thread;
use gpu_annotate_types::stream::{Change, StreamKey, Vendor};
use std::cell::Cell;
use std::fmt::Arguments;

// The thread's current stream. `ThreadState` has a copy of its id, which the back ends read.
thread_local!(static CURRENT: Cell<Option<StreamKey>> = const { Cell::new(None) });

fn built_in(handle: usize) -> Option<StreamKey> {
    let id = handle as u64;
    (id < BUILT_IN_STREAMS).then_some(StreamKey { handle, id })
}

fn announce(runtime: &Runtime, change: Change, entry: Option<&StreamEntry>) {
    let Some(entry) = entry else { return };
    for backend in &runtime.backends {
        backend.stream(change, entry);
    }
}

#[inline]
pub fn create(vendor: Vendor, handle: usize) -> StreamKey {
    match built_in(handle) {
        Some(stream) => stream,
        None if is_active() => StreamKey {
            handle,
            id: register(vendor, handle).unwrap_or(0),
        },
        None => StreamKey { handle, id: 0 },
    }
}

#[cold]
fn register(vendor: Vendor, handle: usize) -> Option<u64> {
    with_runtime(|runtime| {
        let (id, created) = stream_table::insert(vendor, handle);
        announce(runtime, Change::Create, created.as_ref());
        id
    })
}

#[inline]
pub fn from_handle(handle: usize) -> Option<StreamKey> {
    if !is_active() {
        return None;
    }
    built_in(handle).or_else(|| {
        let id = stream_table::id_of(handle)?;
        Some(StreamKey { handle, id })
    })
}

#[inline]
pub fn from_id(id: u64) -> Option<StreamKey> {
    if !is_active() {
        return None;
    }
    with_entry(id, |entry| StreamKey {
        handle: entry.handle,
        id,
    })
}

#[inline]
pub fn current() -> Option<StreamKey> {
    CURRENT.get()
}

#[inline]
pub fn id(stream: StreamKey) -> u64 {
    if is_active() { stream.id } else { 0 }
}

#[inline]
pub fn handle(stream: StreamKey) -> Option<usize> {
    from_id(stream.id).map(|live| live.handle)
}

pub fn set_name(stream: StreamKey, name: Arguments<'_>) {
    with_runtime_and_text(name, |runtime, name| {
        let entry = with_entry(stream.id, |entry| {
            entry.name = Some(name);
            entry.clone()
        });
        announce(runtime, Change::Name, entry.as_ref());
    });
}

#[inline]
pub fn destroy(stream: StreamKey) {
    if stream.id < BUILT_IN_STREAMS {
        return;
    }
    with_runtime(|runtime| {
        let entry = stream_table::remove(stream.id);
        announce(runtime, Change::Destroy, entry.as_ref());
    });
}

#[inline]
pub fn in_scope<R>(stream: StreamKey, work: impl FnOnce() -> R) -> R {
    let _entered = is_active().then(|| Entered::new(stream));
    work()
}

struct Entered {
    before: Option<StreamKey>,
    /// A copy of the entry, so that the exit is reported even if the stream is destroyed inside its
    /// own scope.
    entry: Option<StreamEntry>,
}

fn replace_current(stream: Option<StreamKey>) -> Option<StreamKey> {
    thread::with(|thread| thread.stream.set(stream.map(|stream| stream.id)));
    CURRENT.replace(stream)
}

impl Entered {
    #[cold]
    fn new(stream: StreamKey) -> Self {
        let before = replace_current(Some(stream));
        let entry = with_runtime(|runtime| {
            let entry = with_entry(stream.id, |entry| entry.clone());
            announce(runtime, Change::Enter, entry.as_ref());
            entry
        });
        Self {
            before,
            entry: entry.flatten(),
        }
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        with_runtime_reentrant(|runtime| {
            announce(runtime, Change::Exit, self.entry.take().as_ref())
        });
        replace_current(self.before);
    }
}
