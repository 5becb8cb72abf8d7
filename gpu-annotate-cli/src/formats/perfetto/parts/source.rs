//! Replays all parts of a process as one source of events.

use super::lanes::{Lane, Lanes};
use super::nesting::Nesting;
use super::part::{TracePart, in_order};
use super::repeats::for_each_new_packet;
use crate::formats::perfetto::decoder::ProcessDecoder;
use crate::formats::perfetto::file::Section;
use crate::formats::perfetto::packet::Packet;
use crate::model::ProcessInfo;
use crate::model::{Consumer, Event, Source, Thread};
use gpu_annotate_trace::text::counted;
use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::path::Path;
use std::sync::{Arc, OnceLock};

pub struct JoinedParts {
    sections: Vec<Section>,
    /// The parts in order. Finding the order takes a pass over all of them, so it is cached.
    order: OnceLock<Vec<TracePart>>,
}

impl JoinedParts {
    pub fn new(sections: Vec<Section>) -> Self {
        let order = OnceLock::new();
        Self { sections, order }
    }
}

impl Source for JoinedParts {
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
        let forward = |thread: &Arc<Thread>, time, event: &Event<'_>| {
            nesting.borrow_mut().event(thread, time, event);
        };
        let mut consumers = vec![forward; parts.len()];
        let mut readers = Vec::new();
        for (part, consumer) in parts.iter().zip(&mut consumers) {
            readers.push(ProcessDecoder::new(
                part.info.clone(),
                self.info().uuid,
                part.shift,
                consumer,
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

        let all: Vec<_> = parts.iter().map(|part| &part.info).collect();
        let mut info = self.info().joined(&all);
        let notes = BTreeSet::from_iter(all.iter().flat_map(|part| &part.remarks));
        info.remarks = notes.into_iter().cloned().collect();
        if let cut @ 1.. = nesting.borrow().cut_ranges {
            info.remarks.push(format!(
                "Open at the end of a file, and in no later one: {}, in totals up to there and in no \
                 mean or percentile.",
                counted(cut, "range", "ranges")
            ));
        }
        info
    }
}

/// Feeds the packets of one thread's lanes to their parts' decoders, earliest first (a k-way
/// merge).
fn interleave(
    mut lanes: Vec<Lane>,
    parts: &[TracePart],
    readers: &mut [ProcessDecoder<'_>],
    nesting: &RefCell<Nesting<'_>>,
) {
    let mut turns = BinaryHeap::from_iter((0..lanes.len()).map(|index| Reverse((0, index))));
    while let Some(Reverse((_, index))) = turns.pop() {
        let lane = &mut lanes[index];
        let (reader, ended) = (&mut readers[lane.part], parts[lane.part].info.known_until());
        nesting.borrow_mut().enter(index, lane.part);
        let Some(bytes) = lane.next_packet() else {
            reader.end_thread(lane.sequence, ended);
            continue;
        };
        // The packet has been parsed before, and any damage was reported then.
        let _ = Packet::parse(bytes).and_then(|packet| reader.packet(&packet, &[]));
        turns.push(Reverse((lane.next_time().unwrap_or(ended), index)));
    }
}
