//! The spans that a thread is in. Their ranges must nest, though spans may be left in any order.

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
    /// `None` while it makes way for one below it.
    range: Option<Pushed>,
    is_left: bool,
}

std::thread_local!(static ENTRIES: Cell<Vec<Entry>> = const { Cell::new(Vec::new()) });

/// The list is taken out meanwhile, since a sink may use `tracing`.
fn with_entries(work: impl FnOnce(&mut Vec<Entry>)) {
    // A thread that has destroyed its list shows no more spans.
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
            is_left: false,
        });
    });
}

pub fn leave(layer: u32, span: &Id) {
    with_entries(|entries| {
        let is_it = |entry: &Entry| entry.layer == layer && entry.span == *span && !entry.is_left;
        let Some(at) = entries.iter().rposition(is_it) else {
            return;
        };
        entries[at].is_left = true;
        // Layers hear of an exit in the order of their entries, so the last one closes for all.
        let next = entries.get(at + 1);
        let has_later_layer = next.is_some_and(|next| next.span == *span && !next.is_left);
        if !has_later_layer {
            close_left(entries);
        }
    });
}

/// Pops down through the entries that were left, and pushes the others again.
fn close_left(entries: &mut Vec<Entry>) {
    let Some(lowest) = entries.iter().position(|entry| entry.is_left) else {
        return;
    };
    for entry in entries[lowest..].iter_mut().rev() {
        entry.range = None;
    }
    entries.retain(|entry| !entry.is_left);
    for entry in &mut entries[lowest..] {
        entry.range = Some(entry.builder.scope());
    }
}
