//! The streams of this thread's open push/pop ranges that will wait for the device.
//!
//! A range must not wait while its stream captures a graph. The stream is an argument of the push,
//! and the pop has no arguments, so the stream is kept here in between. Ranges that do not wait never
//! come here.

use gpu_annotate_core::events::evaluated::Evaluated;
use gpu_annotate_core::events::values::Values;
use gpu_annotate_core::labels::label::Label;
use std::cell::Cell;

/// Maximum number of ranges whose streams are kept. Beyond that the outermost is forgotten, which
/// also clears out pushes that were never popped.
const CAPACITY: usize = 32;

#[derive(Clone, Copy)]
struct Entry {
    /// The id of the range's label, or 0 in an unused entry.
    label: u32,
    stream: Option<u64>,
}

const UNUSED: Entry = Entry {
    label: 0,
    stream: None,
};

thread_local! {
    // The innermost range comes first. An array needs no allocation and no destructor.
    static ENTRIES: Cell<[Entry; CAPACITY]> = const { Cell::new([UNUSED; CAPACITY]) };
}

/// Remembers the `stream` option of a push, for [`take`] at its pop.
#[cold]
pub fn remember(label: &'static Label, values: Values<'_>) {
    let stream = Evaluated::without_stream(label, values).stream;
    let mut entries = ENTRIES.get();
    // A push without a stream needs an entry only so that its pop leaves an outer range's alone.
    if stream.is_some() || entries.iter().any(|entry| entry.label == label.id) {
        entries.rotate_right(1);
        entries[0] = Entry {
            label: label.id,
            stream,
        };
        ENTRIES.set(entries);
    }
}

/// Removes and returns the stream of the innermost open range with this label.
pub fn take(label: &Label) -> Option<u64> {
    let mut entries = ENTRIES.get();
    let index = entries.iter().position(|entry| entry.label == label.id)?;
    let taken = std::mem::replace(&mut entries[index], UNUSED);
    entries[index..].rotate_left(1);
    ENTRIES.set(entries);
    taken.stream
}
