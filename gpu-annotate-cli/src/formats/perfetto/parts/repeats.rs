//! Filters out of a part the events that the parts before it already have.
//!
//! All parts give an event the same sequence and the same time. So an earlier part has an event if
//! it covers that thread from before the event until after it, or if its ring has kept that very
//! event.

use super::part::TracePart;
use crate::formats::perfetto::packet::Packet;
use crate::formats::perfetto::track_event::TrackEvent;
use foldhash::{HashMap, HashSet};
use gpu_annotate_trace::format::{Coverage, EventType, extra, packet};
use gpu_annotate_trace::wire::{Malformed, Wire};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// The events that the parts of one copy of the crate have so far.
#[derive(Default)]
struct Known {
    /// By sequence, the intervals of time in which no event is missing.
    intervals: HashMap<u64, Vec<RangeInclusive<u64>>>,
    /// The sequence and the time of each begin that a ring has kept inside a gap.
    begins: HashSet<(u64, u64)>,
    /// The launch id or the address, and the time, of device work and of memory operations. Those
    /// are reported out of order.
    work: HashSet<(u64, u64)>,
}

impl Known {
    fn has(&self, sequence: u64, time: u64) -> bool {
        let mut intervals = self.intervals.get(&sequence).into_iter().flatten();
        intervals.any(|interval| interval.contains(&time))
            || self.begins.contains(&(sequence, time))
    }
}

/// Visits each packet that no earlier part has. `visit` also gets the index of the packet's part,
/// unless the packet precedes the header or is another tool's, and the time that its sequence has
/// reached.
pub fn for_each_new_packet(
    parts: &[TracePart],
    mut visit: impl FnMut(Option<usize>, &Packet<'_>, u64) -> Result<(), Malformed>,
) {
    let mut by_copy = HashMap::<u64, Known>::default();
    for (index, part) in parts.iter().enumerate() {
        let known = by_copy.entry(part.info.copy_id).or_default();
        let mut filter = RepeatFilter {
            known,
            process: part.info.uuid,
            shift: part.shift,
            found: Known::default(),
            sequences: BTreeMap::new(),
            tracks: HashMap::default(),
        };
        let mut processes_begun = 0;
        part.section.for_each_packet(|bytes, _| {
            let packet = Packet::parse(bytes)?;
            // Another tool's trace may follow with no run marker between.
            processes_begun += u32::from(packet.begins_a_process());
            if processes_begun != 1 || packet.begins_a_process() {
                return visit(None, &packet, 0);
            }
            let is_new = filter.is_new(&packet)?;
            let sequence = filter.sequences.entry(packet.sequence).or_default();
            if packet.event.is_some() && !packet.names_clock {
                let step = packet.timestamp.saturating_add(sequence.left_out_time);
                sequence.left_out_time = if is_new { 0 } else { step };
                if is_new && step != packet.timestamp {
                    let stepped = packet.with_number(packet::TIMESTAMP, step)?;
                    return visit(Some(index), &Packet::parse(&stepped)?, sequence.latest);
                }
            }
            if is_new {
                visit(Some(index), &packet, sequence.latest)
            } else {
                Ok(())
            }
        });
        let RepeatFilter {
            found, sequences, ..
        } = filter;
        known.begins.extend(found.begins);
        known.work.extend(found.work);
        for (id, sequence) in sequences {
            if sequence.left_out_time > 0 && sequence.device_track.is_none() {
                let notice = sequence.notice_of_reach(id);
                let _ =
                    Packet::parse(&notice).and_then(|it| visit(Some(index), &it, sequence.latest));
            }
            let intervals = known.intervals.entry(id).or_default();
            intervals.extend(sequence.interval);
        }
    }
}

/// Decides which of one part's packets are new.
struct RepeatFilter<'a> {
    known: &'a Known,
    /// The uuid of the process's track, from which the ids of launches' arrows count.
    process: u64,
    shift: u64,
    found: Known,
    sequences: BTreeMap<u64, Sequence>,
    /// The tracks by uuid. A thread's own track is stored under its sequence id.
    tracks: HashMap<u64, Track>,
}

#[derive(Default)]
struct Sequence {
    /// The sum of the sequence's steps so far.
    clock: u64,
    /// The sum of the steps that were dropped since the last event that was kept.
    left_out_time: u64,
    latest: u64,
    is_in_gap: bool,
    /// The default track, if the sequence holds a device's slices.
    device_track: Option<u64>,
    interval: Option<RangeInclusive<u64>>,
}

#[derive(Default)]
struct Track {
    /// The sequence that the track's begins are on.
    sequence: u64,
    /// For each open slice, whether it is new.
    open: Vec<bool>,
}

impl Sequence {
    /// Returns a packet that says how far the part covers this thread. It stands in for the dropped
    /// last events.
    fn notice_of_reach(&self, id: u64) -> Vec<u8> {
        let mut bytes = Vec::new();
        bytes.number(packet::SEQUENCE, id);
        bytes.message(packet::EXTRA, |out| out.number(extra::TIME, self.clock));
        bytes
    }

    fn extend_interval(&mut self, time: u64) {
        let first = self
            .interval
            .as_ref()
            .map_or(time, |so_far| *so_far.start());
        self.interval = Some(first..=time);
    }
}

impl RepeatFilter<'_> {
    fn is_new(&mut self, packet: &Packet<'_>) -> Result<bool, Malformed> {
        let Some(event) = packet.event else {
            return Ok(self.is_new_notice(packet));
        };
        let (event, id) = (TrackEvent::parse(event)?, packet.sequence);
        let sequence = self.sequences.entry(id).or_default();
        let mut time = packet.timestamp.wrapping_add(self.shift);
        if !packet.names_clock {
            sequence.clock = sequence.clock.saturating_add(packet.timestamp);
            time = sequence.clock.wrapping_add(self.shift);
            sequence.latest = time;
        }
        let track = self
            .tracks
            .entry(event.track.or(sequence.device_track).unwrap_or(id))
            .or_default();
        if event.kind == Some(EventType::End) {
            return Ok(match packet.extra.number(extra::BEGAN) {
                Some(began) => !self
                    .known
                    .has(track.sequence, began.wrapping_add(self.shift)),
                None => track.open.pop().unwrap_or(true),
            });
        }
        // A phase has no arrow, and is told apart by its time alone.
        let launch = event
            .arrow
            .map_or(0, |arrow| arrow.wrapping_sub(self.process));
        let work = sequence.device_track.map(|_| launch);
        let is_new = if let Some(work) = work.or(packet.extra.number(extra::WORK)) {
            self.found.work.insert((work, time));
            !self.known.work.contains(&(work, time))
        } else {
            match sequence.is_in_gap {
                true => drop(self.found.begins.insert((id, time))),
                false => sequence.extend_interval(time),
            }
            !self.known.has(id, time)
        };
        if event.kind == Some(EventType::Begin) {
            track.sequence = id;
            track.open.push(is_new);
        }
        Ok(is_new)
    }

    fn is_new_notice(&mut self, packet: &Packet<'_>) -> bool {
        let time = packet.extra.number(extra::TIME).filter(|time| *time > 0);
        let time = time.map(|time| time.wrapping_add(self.shift));
        let sequence = self.sequences.entry(packet.sequence).or_default();
        if let Some(address) = packet.extra.number(extra::ADDRESS) {
            let operation = (address, time.unwrap_or(0));
            self.found.work.insert(operation);
            return !self.known.work.contains(&operation);
        }
        sequence.latest = time.unwrap_or(sequence.latest);
        if packet.others().message(packet::CLOCK_SNAPSHOT).is_some() {
            // A thread's sequence sets its clock and its default track in separate packets.
            sequence.device_track = packet.default_track();
            (sequence.clock, sequence.left_out_time) = (0, 0);
        }
        if let Some(coverage) = packet.extra.number(extra::PAUSED) {
            sequence.is_in_gap = Coverage::from_number(coverage) == Coverage::Gap;
        } else if let Some(invalid) = packet.extra.number(extra::WORK) {
            self.found.work.insert((invalid, 0));
            return !self.known.work.contains(&(invalid, 0));
        }
        let is_timed = [extra::LOST, extra::CAPTURED].map(|field| packet.extra.flag(field));
        let time = time.filter(|_| is_timed.contains(&true));
        !time.is_some_and(|time| self.known.has(packet.sequence, time))
    }
}
