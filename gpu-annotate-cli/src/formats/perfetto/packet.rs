//! Parses the top-level fields of a Perfetto packet in one pass.

use gpu_annotate_trace::format::{self, clock, defaults, event, packet, snapshot, track};
use gpu_annotate_trace::wire::{
    Malformed, Message, Wire, bytes_tag, take_content, take_field, take_message, take_varint,
    varint_tag,
};

/// The fields of a Perfetto `TracePacket`.
#[derive(Default)]
pub struct Packet<'a> {
    pub sequence: u64,
    pub timestamp: u64,
    /// Whether the timestamp is an absolute time, and not a step on the sequence's clock.
    pub names_clock: bool,
    pub event: Option<Message<'a>>,
    /// The `TrackDescriptor`, if the packet describes a track.
    pub track: Option<Message<'a>>,
    /// How long the launch, the API call or the device work took that the event begins.
    pub duration: Option<u64>,
    /// Our own `extra` message, which most packets lack.
    pub extra: Message<'a>,
    /// Whether the packet has fields that this struct has no member for.
    has_more: bool,
    pub whole: Message<'a>,
}

impl<'a> Packet<'a> {
    #[inline(always)]
    pub fn parse(mut bytes: &'a [u8]) -> Result<Self, Malformed> {
        const SEQUENCE: u64 = varint_tag(packet::SEQUENCE);
        const TIMESTAMP: u64 = varint_tag(packet::TIMESTAMP);
        const CLOCK: u64 = varint_tag(packet::CLOCK);
        const EVENT: u64 = bytes_tag(packet::EVENT);
        const TRACK: u64 = bytes_tag(packet::TRACK);
        const DURATION: u64 = varint_tag(packet::DURATION);
        const EXTRA: u64 = bytes_tag(packet::EXTRA);

        let mut parsed = Self {
            whole: Message(bytes),
            ..Self::default()
        };
        let rest = &mut bytes;
        while !rest.is_empty() {
            match take_varint(rest)? {
                SEQUENCE => parsed.sequence = take_varint(rest)?,
                TIMESTAMP => parsed.timestamp = take_varint(rest)?,
                CLOCK => parsed.names_clock = take_varint(rest)? != format::STEP_CLOCK,
                EVENT => parsed.event = Some(take_message(rest)?),
                TRACK => parsed.track = Some(take_message(rest)?),
                DURATION => parsed.duration = Some(take_varint(rest)?),
                EXTRA => parsed.extra = take_message(rest)?,
                other => {
                    take_content(other, rest)?;
                    parsed.has_more = true;
                }
            }
        }
        Ok(parsed)
    }

    /// The message in which to search for rare fields. It is empty if the packet has none.
    pub fn others(&self) -> Message<'a> {
        if self.has_more {
            self.whole
        } else {
            Message::default()
        }
    }

    /// Returns the packet's bytes with another value in one varint field.
    pub fn with_number(&self, field: u32, number: u64) -> Result<Vec<u8>, Malformed> {
        let mut rest = self.whole.0;
        let mut changed = Vec::with_capacity(rest.len() + 8);
        changed.number(field, number);
        while !rest.is_empty() {
            let from_field = rest;
            if take_field(&mut rest)?.0 != field {
                changed.extend_from_slice(&from_field[..from_field.len() - rest.len()]);
            }
        }
        Ok(changed)
    }

    pub fn is_run_marker(&self) -> bool {
        let uuid = self
            .others()
            .message(packet::TRACE_UUID)
            .unwrap_or_default();
        uuid.number(format::trace_uuid::HIGH) == Some(format::MAGIC)
    }

    /// Whether the packet may begin a process, a thread or a track, or intern strings.
    #[inline(always)]
    pub fn describes(&self) -> bool {
        self.has_more || self.track.is_some()
    }

    /// Whether the packets of a process begin here, be it one of ours or another tool's.
    #[inline]
    pub fn begins_a_process(&self) -> bool {
        self.describes() && (self.has_foreign_clock() || self.process().is_some())
    }

    /// The track's uuid and the `ProcessDescriptor`, if the packet describes a process.
    pub fn process(&self) -> Option<(u64, Message<'a>)> {
        let process = self.track?.message(track::PROCESS)?;
        Some((self.track?.number(track::UUID)?, process))
    }

    /// The uuid of the track that it makes its sequence's default.
    pub fn default_track(&self) -> Option<u64> {
        let defaults = self.others().message(packet::DEFAULTS)?;
        defaults.message(defaults::EVENT)?.number(event::TRACK)
    }

    pub fn snapshot(&self) -> Message<'a> {
        let snapshot = self.others().message(packet::CLOCK_SNAPSHOT);
        snapshot.unwrap_or_default()
    }

    /// The ids of the clocks in the packet's snapshot.
    pub fn clocks(&self) -> impl Iterator<Item = u64> + use<'a> {
        let clocks = self.snapshot().messages(snapshot::CLOCK);
        clocks.filter_map(|reading| reading.number(clock::ID))
    }

    /// Whether the packet has a snapshot of a clock that we never use, as the first packet of
    /// another tool's trace does.
    pub fn has_foreign_clock(&self) -> bool {
        self.clocks()
            .any(|id| id != format::WALL_CLOCK && id != format::STEP_CLOCK)
    }
}
