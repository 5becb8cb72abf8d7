//! The packets that come by the million. Each is expected in the recorder's order of fields, which is
//! much quicker than a loop. Whatever differs is left to [`Packet`](super::packet::Packet).

use super::wire::{
    Message, bytes_tag, take_exactly, take_message_of, take_number_of, take_time_of, take_uuid_of,
    varint_tag,
};
use gpu_annotate_trace::format::{EventType, TrackKind, WALL_CLOCK, event, extra, packet};

/// Nothing but an event and the step to its time.
pub struct Step<'a> {
    pub sequence: u64,
    pub nanoseconds: u64,
    /// The event's type, and its other fields.
    pub kind: u64,
    pub fields: Message<'a>,
}

impl<'a> Step<'a> {
    #[inline(always)]
    pub fn parse(mut bytes: &'a [u8]) -> Option<Self> {
        let rest = &mut bytes;
        let leading_step = take_number_of(packet::TIMESTAMP, rest);
        if let Some(step) = leading_step.and_then(|step| Self::with_short_head(step, rest)) {
            return Some(step);
        }
        let sequence = take_number_of(packet::SEQUENCE, rest)?;
        let mut fields = take_message_of(packet::EVENT, rest)?;
        let kind = take_number_of(event::TYPE, &mut fields.0)?;
        // Version 1 has it last.
        let nanoseconds = match leading_step {
            Some(step) => step,
            None => take_number_of(packet::TIMESTAMP, rest)?,
        };
        rest.is_empty().then_some(Self {
            sequence,
            nanoseconds,
            kind,
            fields,
        })
    }

    /// For a short event on one of the first sequences, where each number takes one byte.
    #[inline(always)]
    fn with_short_head(nanoseconds: u64, bytes: &'a [u8]) -> Option<Self> {
        const SEQUENCE: u8 = varint_tag(packet::SEQUENCE) as u8;
        const EVENT: u8 = bytes_tag(packet::EVENT) as u8;
        const TYPE: u8 = varint_tag(event::TYPE) as u8;
        let (head, fields) = bytes.split_first_chunk()?;
        let [SEQUENCE, sequence, EVENT, length, TYPE, kind] = *head else {
            return None;
        };
        let is_short = sequence | length | kind < 0x80;
        (is_short && usize::from(length) == 2 + fields.len()).then_some(Self {
            sequence: sequence.into(),
            nanoseconds,
            kind: kind.into(),
            fields: Message(fields),
        })
    }
}

/// The end of a start/end range that outlasted a batch or changed threads.
pub struct FarEnd {
    pub sequence: u64,
    pub track: u64,
    pub time: u64,
    pub began: u64,
}

impl FarEnd {
    #[inline(always)]
    pub fn parse(mut bytes: &[u8]) -> Option<Self> {
        const EVENT_LENGTH: u8 = 2 + 9;
        const EXTRA_LENGTH: u8 = 10;
        const LENGTH: usize = (3 + 10 + 2 + EVENT_LENGTH + 3 + EXTRA_LENGTH) as usize;
        let rest = &mut bytes;
        let sequence = take_number_of(packet::SEQUENCE, rest)?;
        // Knowing the length, the compiler checks no more bounds.
        let rest = &mut (rest.len() == LENGTH).then_some(*rest)?;
        take_exactly(varint_tag(packet::CLOCK), WALL_CLOCK as u8, rest)?;
        let time = take_time_of(packet::TIMESTAMP, rest)?;
        take_exactly(bytes_tag(packet::EVENT), EVENT_LENGTH, rest)?;
        take_exactly(varint_tag(event::TYPE), EventType::End as u8, rest)?;
        let track = take_uuid_of(event::TRACK, rest)?;
        take_exactly(bytes_tag(packet::EXTRA), EXTRA_LENGTH, rest)?;
        let began = take_time_of(extra::BEGAN, rest)?;
        Some(Self {
            sequence,
            track,
            time,
            began,
        })
    }
}

/// Whether it only describes a track for start/end ranges, which a reader can do without.
pub fn is_track_of_ranges(bytes: &[u8]) -> bool {
    let kind = |mut bytes| {
        let rest = &mut bytes;
        take_number_of(packet::SEQUENCE, rest)?;
        take_message_of(packet::TRACK, rest)?;
        let more = take_message_of(packet::EXTRA, rest).filter(|_| rest.is_empty())?;
        more.only_number(extra::TRACK_KIND)
    };
    kind(bytes) == Some(TrackKind::Ranges as u64)
}
