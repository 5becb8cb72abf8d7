//! Submissions, and device work on its queue's tracks.

use super::arguments::write_argument;
use super::lanes::Lane;
use super::recording::Recording;
use super::sequence::Sequence;
use super::shared::Shared;
use super::thread::ThreadWriter;
use super::tracks::{TrackField, TrackGroup};
use super::work_packets::{HandedOver, Submission, WorkBegin, WorkEnd};
use crate::event::{DeviceWork, Expects, Value};
use crate::format::{TrackKind, extra};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::ops::Range;

/// Beyond these numbers, old tracks are no longer used again.
const MOST_QUEUES: usize = 1024;
const MOST_LANES: usize = 64;

impl ThreadWriter {
    /// Remembers the ranges that are open for the device work with this id, which is not 0, and
    /// shows an instant of this name at which its arrow starts.
    pub fn submit(&mut self, time: u64, id: u64, name: &str, expects: Expects) {
        let time = self.advance(time);
        self.figures.submit(id, expects);
        if !self.has_packets() {
            return;
        }
        let step = self.sequence.step_to(time);
        let arrow = self.recording.submission_base.wrapping_add(id);
        self.sequence.add(Submission {
            step,
            id,
            name,
            expects,
            arrow,
        });
    }

    /// Says that the device has just got the work of a submission, which may be any thread's.
    pub fn launched(&mut self, time: u64, id: u64) {
        let time = self.advance(time);
        if self.has_packets() {
            self.sequence.add(HandedOver { time, id });
        }
    }

    /// Says that the work of a submission, which may be any thread's, will not come.
    pub fn abandon(&mut self, id: u64) {
        self.work.abandoned.push(id);
        if self.has_packets() {
            self.sequence.extra(extra::ABANDONED, id);
        }
    }

    /// Takes finished work of any thread's submission. It is written when this thread settles.
    pub fn device_work(&mut self, work: &DeviceWork<'_>) {
        let has_packets = self.has_packets();
        self.work.add(work, has_packets);
    }

    /// Hands over this thread's submissions, and then the work that it has heard of.
    pub(super) fn hand_over_device_work(&mut self, shared: &mut Shared) {
        self.figures.flush_to_device(&mut shared.device);
        let mut pending = std::mem::take(&mut self.work);
        for id in pending.abandoned.drain(..) {
            shared.device.abandon(id);
        }
        // Of two that begin together, the outer must be written first.
        let outermost_first = |piece: &Piece| (piece.numbers.begin, Reverse(piece.numbers.end));
        pending.pieces.sort_by_key(outermost_first);
        for piece in pending.pieces.drain(..) {
            let work = DeviceWork {
                name: &pending.text[piece.name],
                queue_title: &pending.text[piece.queue_title],
                ..piece.numbers
            };
            shared.device.work(&work);
            if self.has_packets() {
                let (tracks, arguments) = (&mut shared.queue_tracks, &pending.arguments);
                let arguments = &arguments[piece.arguments];
                tracks.write(&work, arguments, &mut self.sequence, &self.recording);
            }
        }
        // Its room is used again.
        pending.text.clear();
        pending.arguments.clear();
        self.work = pending;
    }
}

/// What a thread has heard of device work, and not yet handed over.
#[derive(Default)]
pub struct PendingWork {
    pieces: Vec<Piece>,
    /// What the pieces' ranges point into, so that a piece takes no allocation.
    text: String,
    arguments: Vec<u8>,
    abandoned: Vec<u64>,
}

struct Piece {
    /// Without its texts and fields.
    numbers: DeviceWork<'static>,
    name: Range<usize>,
    queue_title: Range<usize>,
    arguments: Range<usize>,
}

impl PendingWork {
    fn add(&mut self, work: &DeviceWork<'_>, has_packets: bool) {
        let first_argument = self.arguments.len();
        if has_packets {
            for (key, value) in work.fields {
                write_argument(&mut self.arguments, key, *value);
            }
            if work.is_estimate {
                write_argument(&mut self.arguments, "estimated", Value::Bool(true));
            }
        }
        let mut keep = |text: &str| {
            self.text.push_str(text);
            self.text.len() - text.len()..self.text.len()
        };
        self.pieces.push(Piece {
            numbers: DeviceWork {
                name: "",
                queue_title: "",
                fields: &[],
                ..*work
            },
            name: keep(work.name),
            queue_title: keep(work.queue_title),
            arguments: first_argument..self.arguments.len(),
        });
    }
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

    fn write(
        &mut self,
        work: &DeviceWork<'_>,
        arguments: &[u8],
        sequence: &mut Sequence,
        recording: &Recording,
    ) {
        if work.duration().is_none() {
            return sequence.extra(extra::WORK, work.id);
        }
        let track = self.track_for(work, sequence, recording);
        let arrow = recording.submission_base.wrapping_add(work.id);
        sequence.add(WorkBegin {
            work,
            track,
            arguments,
            arrow,
        });
        sequence.add(WorkEnd(work.end, track));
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
        let takes_it = |lane: &mut Lane| lane.try_add(work.begin, work.end, sequence.id);
        let index = queue.lanes.iter_mut().position(takes_it);
        let index = index.unwrap_or_else(|| {
            self.last_uuid += 1;
            let mut lane = Lane::new(self.last_uuid);
            takes_it(&mut lane);
            queue.lanes.push(lane);
            queue.lanes.len() - 1
        });
        let lane = &mut queue.lanes[index];
        if std::mem::replace(&mut lane.described_by, sequence.id) == sequence.id {
            return TrackField::new(lane.uuid);
        }
        let group = TrackGroup {
            kind: TrackKind::Queue,
            title: work.queue_title,
            owner: Some(work.queue),
        };
        group.describe(sequence, recording, lane.uuid)
    }
}
