//! The fast path for the packets that every kernel has: its launch, its begin and its end.
//!
//! All of such a packet is constant but for an arrow's id, a duration and a timestamp. So it is
//! encoded once for each label, and then copied and filled in. That takes a quarter of the
//! instructions of encoding it field by field.

use super::buffer::{PacketBuffer, Room};
use crate::format::{EventType, event, packet, trace};
use crate::wire::{BLOCK, VARINT, Wire, varint_tag};

/// Durations and steps below this limit, about 2 ms, fit the three bytes that the fast path allows.
const LIMIT: u64 = 1 << 21;
/// The offset of the arrow's id, which follows the tags and lengths of the packet and its event.
const ARROW_AT: usize = 6;

/// The constant start of a packet, up to the tag of its first variable number.
#[derive(Clone, Copy)]
struct Head<const N: usize> {
    bytes: [u8; N],
    length: u8,
}

impl<const N: usize> Head<N> {
    /// Returns `None` if the packet's start, which ends with the tag of `field`, is too long.
    fn new(sequence: u32, field: u32, event: impl FnOnce(&mut Vec<u8>)) -> Option<Self> {
        let (mut start, mut bytes) = (Vec::new(), [0; N]);
        start.open_message(trace::PACKET);
        start.message(packet::EVENT, event);
        start.number(packet::SEQUENCE, sequence.into());
        start.tag(field, VARINT);
        bytes.get_mut(..start.len())?.copy_from_slice(&start);
        let length = start.len() as u8;
        Some(Self { bytes, length })
    }
}

/// The constant part of the packet of a launch, or of the two packets of a piece of work.
#[derive(Clone, Copy)]
pub struct Stencil {
    head: Head<48>,
    end: Head<16>,
}

impl Stencil {
    /// Prepares packets of `sequence` whose event has an arrow and these encoded fields. Returns
    /// `None` if the fields are too long for the fast path.
    pub fn new(sequence: u32, fields: &[u8]) -> Option<Self> {
        let end = |out: &mut Vec<u8>| out.number(event::TYPE, EventType::End as u64);
        Some(Self {
            end: Head::new(sequence, packet::TIMESTAMP, end)?,
            head: Head::new(sequence, packet::DURATION, |out| {
                out.fixed(event::FLOW, 0);
                out.put(fields);
            })?,
        })
    }

    /// Adds the packet with the encoded fields `more`, and with `has_end` also one that ends its slice
    /// after `duration`. Returns false, and adds nothing, if a number is too large.
    #[inline(always)]
    pub fn write(
        &self,
        buffer: &mut PacketBuffer,
        arrow: u64,
        step: u64,
        duration: u64,
        more: Option<([u8; BLOCK], u8)>,
        has_end: bool,
    ) -> bool {
        if step | duration >= LIMIT {
            return false;
        }
        buffer.add_in_room(
            #[inline(always)]
            |room| {
                let (step, duration) = (short_varint(step), short_varint(duration));
                put(room, 0, (self.head.bytes, self.head.length));
                put(room, ARROW_AT as u8, (arrow.to_le_bytes(), 8));
                let mut at = put(room, self.head.length, duration);
                at = put(room, at, ([varint_tag(packet::TIMESTAMP) as u8], 1));
                at = put(room, at, step);
                if let Some(more) = more {
                    at = put(room, at, more);
                }
                room[1] = at.wrapping_sub(2);
                if has_end {
                    let start = at;
                    at = put(room, at, (self.end.bytes, self.end.length));
                    at = put(room, at, duration);
                    room[usize::from(start) + 1] = at.wrapping_sub(start).wrapping_sub(2);
                }
                at
            },
        );
        true
    }
}

/// Copies a block to the offset `at`, and returns the offset after the block's first `length` bytes.
#[inline(always)]
fn put<const N: usize>(room: &mut Room, at: u8, (block, length): ([u8; N], u8)) -> u8 {
    room[usize::from(at)..][..N].copy_from_slice(&block);
    at.wrapping_add(length)
}

/// Encodes a value below [`LIMIT`] as a varint of two or three bytes, and returns them and their number.
#[inline(always)]
fn short_varint(value: u64) -> ([u8; 4], u8) {
    let value = value as u32;
    // Adding the bits from the eighth on to themselves moves them up by one.
    let two = value + (value & !0x7f) + 0x80;
    match value < 1 << 14 {
        true => (two.to_le_bytes(), 2),
        false => ((two + (two & !0x7fff) + 0x8000).to_le_bytes(), 3),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wire::take_varint;

    #[test]
    fn every_short_varint_decodes_to_its_value() {
        for value in (0..LIMIT)
            .step_by(61)
            .chain([(1 << 14) - 1, 1 << 14, LIMIT - 1])
        {
            let (bytes, length) = short_varint(value);
            let mut encoded = &bytes[..length.into()];
            assert_eq!((take_varint(&mut encoded), encoded.len()), (Ok(value), 0));
        }
    }
}
