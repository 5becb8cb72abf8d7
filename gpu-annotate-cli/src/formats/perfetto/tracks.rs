//! Classifies tracks by their descriptors, which decides what their events mean.

use crate::model::{Device, Label};
use gpu_annotate_trace::format::{
    self, EventType, TrackKind, counter, event, extra, packet, track,
};
use gpu_annotate_trace::wire::{Message, Wire, varint_tag};
use memchr::memmem;
use std::rc::Rc;

/// The value of `track::MERGE` that version 1 gave streams' tracks.
const MERGE_BY_KEY: u64 = 3;
/// How far a version 1 file is searched for the next event on a track.
const SEARCHED_BYTES: usize = 128 << 10;

/// A track with a special meaning. Tracks of start/end ranges are not stored, since there may be
/// one for each range. Any unknown track is taken for one of those.
#[derive(Clone)]
pub enum Track {
    /// A thread's push/pop ranges and marks on a stream.
    Stream {
        open_pushes: u64,
    },
    Allocations,
    Counter(&'static Label),
    Queue(Rc<Queue>),
    /// The ranges that caused a queue's work, which only the viewer shows.
    Phases,
}

pub struct Queue {
    pub id: u64,
    pub title: String,
    pub device: Device,
}

impl Queue {
    /// Without a `device`, the title of a CUDA stream names one that belongs to this process alone,
    /// and any other queue is a device of its own.
    fn new(id: u64, title: String, device: Option<Device>, process: u64) -> Self {
        let (name, scope) = match title.split_once(" stream ") {
            Some((device, _)) if device.starts_with("CUDA ") => (device.into(), process),
            _ => (title.clone(), process.wrapping_add(id)),
        };
        let device = device.unwrap_or(Device { name, scope });
        Self { id, title, device }
    }
}

/// The device that a packet's `extra` message identifies.
pub fn device_in(more: Message<'_>) -> Option<Device> {
    Some(Device {
        scope: more.number(extra::DEVICE_SCOPE)?,
        name: more.string(extra::DEVICE_NAME),
    })
}

impl Track {
    pub fn described_by(description: Message<'_>, more: Message<'_>, process: u64) -> Option<Self> {
        if let Some(counter) = description.message(track::COUNTER) {
            let (domain, name) = (more.string(extra::DOMAIN), more.string(extra::NAME));
            return Some(Self::counter(domain, name, counter));
        }
        let is_of_kind = |kind: TrackKind| more.number(extra::TRACK_KIND) == Some(kind as u64);
        if is_of_kind(TrackKind::Stream) {
            Some(Self::Stream { open_pushes: 0 })
        } else if is_of_kind(TrackKind::Queue) {
            let id = more.number(extra::QUEUE).unwrap_or(0);
            let queue = Queue::new(
                id,
                description.string(track::NAME),
                device_in(more),
                process,
            );
            Some(Self::Queue(queue.into()))
        } else if is_of_kind(TrackKind::Phases) {
            Some(Self::Phases)
        } else {
            is_of_kind(TrackKind::Allocations).then_some(Self::Allocations)
        }
    }

    /// Classifies a track of a version 1 file. `ahead` has the bytes that follow its descriptor.
    pub fn described_in_version_1(
        uuid: u64,
        description: Message<'_>,
        ahead: &[u8],
    ) -> Option<Self> {
        let title = description.text(track::NAME).unwrap_or_default();
        if let Some(counter) = description.message(track::COUNTER) {
            let (domain, name) = title.split_once(": ").unwrap_or(("", &title));
            return Some(Self::counter(domain.into(), name.into(), counter));
        }
        if description.number(track::MERGE) == Some(MERGE_BY_KEY) {
            return holds_pushes(uuid, ahead).then_some(Self::Stream { open_pushes: 0 });
        }
        (title == "allocations").then_some(Self::Allocations)
    }

    fn counter(domain: String, name: String, description: Message<'_>) -> Self {
        let index = description
            .number(counter::UNIT)
            .and_then(|unit| unit.checked_sub(1));
        let unit = match index.and_then(|index| format::UNITS.get(index as usize)) {
            Some(unit) => (*unit).into(),
            None => description.string(counter::UNIT_NAME),
        };
        let label = Label {
            domain,
            name,
            unit,
            ..Label::default()
        };
        Self::Counter(label.intern())
    }
}

/// Whether a stream's track in a version 1 file holds push/pop ranges, and not one start/end range.
///
/// Both begin with the same packets, but a start's track has only one more event: an end that names
/// the wall clock. If that event is too far ahead to see, the answer is no, and the first push on
/// the stream counts as a start/end range. Version 1 wrote an event's type, then its track, and
/// after a plain end its time.
fn holds_pushes(uuid: u64, ahead: &[u8]) -> bool {
    let tag = |field: u32| varint_tag(field) as u8;
    let mut track_field = Vec::new();
    track_field.number(event::TRACK, uuid);
    let ahead = &ahead[..ahead.len().min(SEARCHED_BYTES)];
    let mut events = memmem::find_iter(ahead, &track_field).map(|at| {
        let kind = ahead[..at].last().copied().unwrap_or(0);
        (kind, ahead.get(at + track_field.len()).copied())
    });
    let is_begin = |kind: u8| kind == EventType::Begin as u8;
    match (events.next(), events.next()) {
        (Some((first, _)), _) if !is_begin(first) => true,
        (_, Some((second, next_byte))) => {
            second != EventType::End as u8 || next_byte == Some(tag(packet::TIMESTAMP))
        }
        (_, None) => false,
    }
}
