//! Adds up the waits by range and CUDA function.

use super::device::Joined;
use super::math::add;
use foldhash::HashMap;
use gpu_annotate_trace::Key;
use std::cmp::Reverse;

/// The waits of one function in one row.
#[derive(Default)]
pub struct WaitRow {
    /// `None` outside any range.
    pub range: Option<Key<'static>>,
    pub call: String,
    pub calls: u64,
    pub total: u64,
    /// The bytes of all calls together, if they were copies.
    pub bytes: Option<u64>,
    /// The calls copied to or from pageable memory.
    pub is_pageable: bool,
}

/// The longest comes first.
pub fn rows(processes: &[Joined]) -> Vec<WaitRow> {
    let mut rows = HashMap::<_, WaitRow>::default();
    for joined in processes {
        for wait in joined.kept_waits() {
            let (range, call) = (joined.key(wait.call.scope), joined.name(wait.call.name));
            let row = rows.entry((range, call)).or_insert_with(|| WaitRow {
                range: range.cloned(),
                call: call.into(),
                ..WaitRow::default()
            });
            row.calls += 1;
            add(&mut row.total, wait.duration());
            if let Some(copy) = wait.copy {
                add(row.bytes.get_or_insert(0), copy.bytes);
                row.is_pageable |= copy.is_pageable;
            }
        }
    }
    let mut rows: Vec<_> = rows.into_values().collect();
    rows.sort_by(|a, b| {
        (Reverse(a.total), &a.range, &a.call).cmp(&(Reverse(b.total), &b.range, &b.call))
    });
    rows
}
