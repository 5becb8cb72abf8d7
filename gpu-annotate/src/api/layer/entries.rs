//! Tracks each thread's entered spans, so that their ranges nest even if spans exit out of order.

extern crate std;

use crate::engine::{EventBuilder, Pushed};
use core::cell::Cell;
use std::sync::Arc;
use std::vec::Vec;
use tracing_core::span::Id;

struct Entry {
    layer: u32,
    span: Id,
    builder: Arc<EventBuilder>,
    /// The open range. It is `None` while it is popped so that an enclosing range can end.
    range: Option<Pushed>,
    has_exited: bool,
}

std::thread_local!(static ENTRIES: Cell<Vec<Entry>> = const { Cell::new(Vec::new()) });

/// Runs `work` on this thread's entries, moved out of the cell because a sink may use `tracing`.
fn with_entries(work: impl FnOnce(&mut Vec<Entry>)) {
    // After the thread-local has been destroyed, this thread shows no more spans.
    let _ = ENTRIES.try_with(|kept| {
        let mut entries = kept.take();
        work(&mut entries);
        kept.set(entries);
    });
}

pub fn enter(layer: u32, span: &Id, builder: Arc<EventBuilder>) {
    with_entries(|entries| {
        entries.push(Entry {
            layer,
            span: span.clone(),
            range: Some(builder.scope()),
            builder,
            has_exited: false,
        });
    });
}

pub fn leave(layer: u32, span: &Id) {
    with_entries(|entries| {
        let is_match =
            |entry: &Entry| entry.layer == layer && entry.span == *span && !entry.has_exited;
        let Some(at) = entries.iter().rposition(is_match) else {
            return;
        };
        entries[at].has_exited = true;
        // Layers see an exit in the order in which they saw the entry, so the last closes them all.
        let next = entries.get(at + 1);
        let has_later_layer = next.is_some_and(|next| next.span == *span && !next.has_exited);
        if !has_later_layer {
            close_exited(entries);
        }
    });
}

/// Pops every range down to the outermost exited span, and pushes again those still entered.
fn close_exited(entries: &mut Vec<Entry>) {
    let Some(lowest) = entries.iter().position(|entry| entry.has_exited) else {
        return;
    };
    for entry in entries[lowest..].iter_mut().rev() {
        entry.range = None;
    }
    entries.retain(|entry| !entry.has_exited);
    for entry in &mut entries[lowest..] {
        entry.range = Some(entry.builder.scope());
    }
}
