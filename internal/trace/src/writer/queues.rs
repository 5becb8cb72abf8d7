//! Device work on its queue's tracks.

use super::arguments::write_argument;
use super::recording::Recording;
use super::sequence::{Sequence, write_event_at};
use super::tracks::{TrackField, TrackGroup};
use super::wire::Wire;
use crate::event::{DeviceWork, Value};
use crate::format::{EventType, TrackKind, event, extra, packet};
use rustc_hash::FxHashMap;

/// Beyond these numbers, old tracks are no longer used again.
const MOST_QUEUES: usize = 1024;
const MOST_LANES: usize = 64;

/// Work that a thread has heard of and not yet settled.
pub struct PendingWork {
    /// Without its texts and fields.
    numbers: DeviceWork<'static>,
    name: String,
    queue_title: String,
    arguments: Vec<u8>,
}

impl PendingWork {
    pub fn new(work: &DeviceWork<'_>, has_packets: bool) -> Self {
        let mut arguments = Vec::new();
        if has_packets {
            for (key, value) in work.fields {
                write_argument(&mut arguments, key, *value);
            }
            if work.is_estimate {
                write_argument(&mut arguments, "estimated", Value::Bool(true));
            }
        }
        Self {
            numbers: DeviceWork {
                name: "",
                queue_title: "",
                fields: &[],
                id: work.id,
                queue: work.queue,
                kind: work.kind,
                begin: work.begin,
                end: work.end,
                is_estimate: work.is_estimate,
                is_invalid: work.is_invalid,
                ..DeviceWork::default()
            },
            name: work.name.into(),
            queue_title: work.queue_title.into(),
            arguments,
        }
    }

    pub fn work(&self) -> DeviceWork<'_> {
        DeviceWork {
            name: &self.name,
            queue_title: &self.queue_title,
            ..self.numbers
        }
    }
}

/// One of a queue's tracks. Work that overlaps needs several.
struct Lane {
    uuid: u64,
    busy_until: u64,
    /// The sequence that wrote to it last.
    sequence: u32,
}

#[derive(Default)]
struct QueueLanes {
    title: String,
    lanes: Vec<Lane>,
}

pub struct QueueTracks {
    queues: FxHashMap<u64, QueueLanes>,
    last_uuid: u64,
}

impl QueueTracks {
    pub fn new(recording: &Recording) -> Self {
        Self {
            queues: FxHashMap::default(),
            last_uuid: recording.uuid("queues"),
        }
    }

    pub fn write(&mut self, pending: &PendingWork, sequence: &mut Sequence, recording: &Recording) {
        let work = pending.work();
        let Some(duration) = work.duration() else {
            return sequence.extra(extra::WORK, work.id);
        };
        let track = self.track_for(&work, sequence, recording);
        sequence.packet(|out| {
            write_event_at(out, work.begin, EventType::Begin, |out| {
                track.write(out);
                out.text(event::NAME, work.name);
                out.extend_from_slice(&pending.arguments);
                if work.id != 0 {
                    out.fixed(event::FLOW, recording.submission_base.wrapping_add(work.id));
                }
            });
            out.message(packet::EXTRA, |out| {
                out.number(extra::WORK, work.id);
                out.number(extra::DURATION, duration);
                out.number(extra::WORK_KIND, work.kind as u64);
                out.number(extra::IS_ESTIMATE, work.is_estimate.into());
            });
        });
        sequence
            .packet(|out| write_event_at(out, work.end, EventType::End, |out| track.write(out)));
    }

    fn track_for(
        &mut self,
        work: &DeviceWork<'_>,
        sequence: &mut Sequence,
        recording: &Recording,
    ) -> TrackField {
        if self.queues.len() > MOST_QUEUES {
            self.queues.clear();
        }
        let queue = self.queues.entry(work.queue).or_default();
        if queue.title != work.queue_title || queue.lanes.len() > MOST_LANES {
            work.queue_title.clone_into(&mut queue.title);
            queue.lanes.clear();
        }
        // Equal times keep the file's order, which is known only within a sequence.
        let is_free = |lane: &Lane| {
            let follows_at_once = lane.busy_until == work.begin && lane.sequence == sequence.id;
            lane.busy_until < work.begin || follows_at_once
        };
        let index = queue.lanes.iter().position(is_free).unwrap_or_else(|| {
            self.last_uuid += 1;
            queue.lanes.push(Lane {
                uuid: self.last_uuid,
                busy_until: 0,
                sequence: 0,
            });
            queue.lanes.len() - 1
        });
        let lane = &mut queue.lanes[index];
        lane.busy_until = work.end;
        if lane.sequence == sequence.id {
            return TrackField::new(lane.uuid);
        }
        lane.sequence = sequence.id;
        let group = TrackGroup {
            kind: TrackKind::Queue,
            title: work.queue_title,
            owner: Some(work.queue),
        };
        group.describe(sequence, recording, lane.uuid)
    }
}
