//! Encodes the descriptors of tracks.

use super::recording::Recording;
use super::sequence::{Sequence, low_bytes_of_varint};
use crate::event::DeviceIdentity;
use crate::figures::Key;
use crate::format::{TrackKind, UNITS, counter, event, extra, packet, thread, track};
use crate::wire::{VARINT, Wire};

const MERGE_BY_NAME: u64 = 1;
const MERGE_BY_KEY: u64 = 3;

/// The encoded field that puts an event on a track. It holds the uuid's varint, which fits a
/// register.
#[derive(Clone, Copy)]
pub struct TrackField(u64);

impl TrackField {
    /// Encodes a uuid that a [`Recording`] has made, and that therefore takes exactly eight bytes.
    pub fn new(uuid: u64) -> Self {
        let mut bytes = low_bytes_of_varint(uuid);
        bytes[7] &= 0x7f;
        Self(u64::from_le_bytes(bytes))
    }

    #[inline(always)]
    pub fn write(self, out: &mut impl Wire) {
        out.tag(event::TRACK, VARINT);
        out.put_block(&self.0.to_le_bytes(), 8);
    }
}

/// A group of tracks that the viewer packs into shared rows.
#[derive(Clone, Copy)]
pub struct TrackGroup<'a> {
    pub kind: TrackKind,
    pub title: &'a str,
    /// The id of the stream or queue, which distinguishes groups with the same title.
    pub owner: Option<u64>,
}

impl TrackGroup<'_> {
    /// Describes a new track of this group on a thread's sequence.
    pub fn describe(
        &self,
        sequence: &mut Sequence,
        recording: &Recording,
        uuid: u64,
    ) -> TrackField {
        sequence.packet(|out| self.write(out, recording, uuid, None));
        TrackField::new(uuid)
    }

    /// Writes the fields of the packet that describes a track of this group.
    pub fn write(
        &self,
        out: &mut Vec<u8>,
        recording: &Recording,
        uuid: u64,
        device: Option<DeviceIdentity<'_>>,
    ) {
        let is_of_queue = matches!(self.kind, TrackKind::Queue | TrackKind::Phases);
        let queue = self.owner.filter(|_| is_of_queue);
        out.message(packet::TRACK, |out| {
            out.number(track::UUID, uuid);
            out.number(track::PARENT, recording.track);
            out.text(track::NAME, self.title);
            match self.owner {
                None => out.number(track::MERGE, MERGE_BY_NAME),
                Some(id) => {
                    let prefix = if queue.is_some() { "queue " } else { "" };
                    out.number(track::MERGE, MERGE_BY_KEY);
                    out.text(track::MERGE_KEY, &format!("{prefix}{id} {}", self.title));
                }
            }
        });
        out.message(packet::EXTRA, |out| {
            out.number(extra::TRACK_KIND, self.kind as u64);
            if let Some(queue) = queue {
                out.number(extra::QUEUE, queue);
            }
            if let Some(device) = device {
                write_device(out, device);
            }
        });
    }
}

/// Writes a device's identity into a packet's `extra` message.
pub fn write_device(out: &mut impl Wire, device: DeviceIdentity<'_>) {
    out.text(extra::DEVICE_NAME, device.name);
    out.number(extra::DEVICE_SCOPE, device.scope);
}

pub fn describe_thread(sequence: &mut Sequence, uuid: u64, pid: u32, tid: u32, name: Option<&str>) {
    sequence.packet(|out| {
        out.message(packet::TRACK, |out| {
            out.number(track::UUID, uuid);
            out.message(track::THREAD, |out| {
                out.number(thread::PID, pid.into());
                out.number(thread::TID, tid.into());
                if let Some(name) = name {
                    out.text(thread::NAME, name);
                }
            });
        });
    });
}

/// Describes a counter's track. Every thread that samples the counter describes the same one.
pub fn describe_counter(
    sequence: &mut Sequence,
    recording: &Recording,
    key: &Key<'_>,
    unit: &str,
) -> TrackField {
    let uuid = recording.uuid(("counter", &key.domain, &key.name, unit));
    let separator = if key.domain.is_empty() { "" } else { ": " };
    sequence.packet(|out| {
        out.message(packet::TRACK, |out| {
            out.number(track::UUID, uuid);
            out.number(track::PARENT, recording.track);
            out.text(
                track::NAME,
                &format!("{}{separator}{}", key.domain, key.name),
            );
            out.message(track::COUNTER, |out| {
                match UNITS.iter().position(|known| *known == unit) {
                    Some(index) => out.number(counter::UNIT, index as u64 + 1),
                    None if unit.is_empty() => {}
                    None => out.text(counter::UNIT_NAME, unit),
                }
            });
        });
        out.message(packet::EXTRA, |out| {
            out.text(extra::DOMAIN, &key.domain);
            out.text(extra::NAME, &key.name);
        });
    });
    TrackField::new(uuid)
}
