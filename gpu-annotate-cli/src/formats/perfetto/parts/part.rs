//! One part of a process: what one copy of the crate has written into one file.

use crate::formats::perfetto::file::Section;
use crate::model::{Event, ProcessInfo, Source, Thread};
use std::cmp::Reverse;
use std::sync::Arc;

pub struct TracePart {
    pub section: Section,
    /// The part's process information, including its end, on the clock of the part that ends last.
    pub info: ProcessInfo,
    /// The offset that puts the part's times on that clock.
    pub shift: u64,
}

/// Reads the sections once, and returns them as parts. The part that ends last comes first.
pub fn in_order(sections: &[Section]) -> Vec<TracePart> {
    let read = |section: &Section| TracePart {
        section: section.clone(),
        info: section.replay(&mut |_: &Arc<Thread>, _, _: &Event<'_>| {}),
        shift: 0,
    };
    let mut parts: Vec<_> = sections.iter().map(read).collect();
    parts.sort_by_key(|part| Reverse(part.info.known_until().wrapping_sub(part.info.clock_offset)));
    let clock_offset = parts[0].info.clock_offset;
    for part in &mut parts {
        part.shift = clock_offset.wrapping_sub(part.info.clock_offset);
        part.info.shift(part.shift);
    }
    parts
}
