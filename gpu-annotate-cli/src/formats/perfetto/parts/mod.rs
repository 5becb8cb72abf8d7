//! One process that has several files, or several copies of the crate.
//!
//! Of the parts that have an event, the one that ends last keeps it, with its whole range: that one
//! knows most of how the range ended. What is left is told in the order of time on each thread.

mod lanes;
mod nesting;
mod repeats;

pub use repeats::for_each_new_packet;

use super::Section;
use super::process::Process;
use crate::formats::perfetto::packet::Packet;
use crate::model::ProcessInfo;
use crate::model::{Consumer, Event, Source, Thread};
use gpu_annotate_trace::text::counted;
use lanes::{Lane, Lanes};
use nesting::Nesting;
use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::path::Path;
use std::sync::{Arc, OnceLock};

pub struct Parts {
    sections: Vec<Section>,
    /// Finding it takes a pass over all of them.
    order: OnceLock<Vec<Part>>,
}

pub struct Part {
    section: Section,
    /// With its end, and on the clock of the part that ends last.
    facts: ProcessInfo,
    /// What is added to its times for that.
    shift: u64,
}

/// The one that ends last comes first.
pub fn in_order(sections: &[Section]) -> Vec<Part> {
    let read = |section: &Section| Part {
        section: section.clone(),
        facts: section.replay(&mut |_: &Arc<Thread>, _, _: &Event<'_>| {}),
        shift: 0,
    };
    let mut parts: Vec<_> = sections.iter().map(read).collect();
    parts.sort_by_key(|part| {
        Reverse(
            part.facts
                .known_until()
                .wrapping_sub(part.facts.clock_offset),
        )
    });
    let clock_offset = parts[0].facts.clock_offset;
    for part in &mut parts {
        part.shift = clock_offset.wrapping_sub(part.facts.clock_offset);
        part.facts.shift(part.shift);
    }
    parts
}

impl Parts {
    pub fn new(sections: Vec<Section>) -> Self {
        let order = OnceLock::new();
        Self { sections, order }
    }
}

impl Source for Parts {
    fn path(&self) -> &Path {
        self.sections[0].path()
    }

    fn info(&self) -> &ProcessInfo {
        self.sections[0].info()
    }

    fn replay(&self, to: &mut dyn Consumer) -> ProcessInfo {
        let parts = self.order.get_or_init(|| in_order(&self.sections));
        let mut lanes = Lanes::default();
        for_each_new_packet(parts, |part, packet, time| {
            if let Some(part) = part {
                lanes.add(part, packet, time);
            }
            Ok(())
        });

        let nesting = RefCell::new(Nesting::new(parts, to));
        let tell = |thread: &Arc<Thread>, time, event: &Event<'_>| {
            nesting.borrow_mut().event(thread, time, event);
        };
        let mut tells = vec![tell; parts.len()];
        let mut readers = Vec::new();
        for (part, tell) in parts.iter().zip(&mut tells) {
            readers.push(Process::new(
                part.facts.clone(),
                self.info().uuid,
                part.shift,
                tell,
            ));
        }
        for of_thread in lanes.by_thread() {
            nesting.borrow_mut().begin_thread(&of_thread);
            interleave(of_thread, parts, &mut readers, &nesting);
            nesting.borrow_mut().end_thread();
        }
        for (part, reader) in readers.into_iter().enumerate() {
            nesting.borrow_mut().part = part;
            reader.finish();
        }

        let all: Vec<_> = parts.iter().map(|part| &part.facts).collect();
        let mut facts = self.info().joined(&all);
        let notes = BTreeSet::from_iter(all.iter().flat_map(|part| &part.remarks));
        facts.remarks = notes.into_iter().cloned().collect();
        if let cut @ 1.. = nesting.borrow().cut_ranges {
            facts.remarks.push(format!(
                "Open at the end of a file, and in no later one: {}, in totals up to there and in no \
                 mean or percentile.",
                counted(cut, "range", "ranges")
            ));
        }
        facts
    }
}

/// Gives the packets of one thread's lanes to their parts' readers, the earliest first.
fn interleave(
    mut lanes: Vec<Lane>,
    parts: &[Part],
    readers: &mut [Process<'_>],
    nesting: &RefCell<Nesting<'_>>,
) {
    let mut turns = BinaryHeap::from_iter((0..lanes.len()).map(|index| Reverse((0, index))));
    while let Some(Reverse((_, index))) = turns.pop() {
        let lane = &mut lanes[index];
        let (reader, ended) = (
            &mut readers[lane.part],
            parts[lane.part].facts.known_until(),
        );
        nesting.borrow_mut().enter(index, lane.part);
        let Some(bytes) = lane.next_packet() else {
            reader.end_thread(lane.sequence, ended);
            continue;
        };
        // It has been read once, and a flaw in it was noted then.
        let _ = Packet::parse(bytes).and_then(|packet| reader.packet(&packet, &[]));
        turns.push(Reverse((lane.next_time().unwrap_or(ended), index)));
    }
}
