//! A sequence for the slices on a device's tracks.
//!
//! Naming a track and a wall-clock time in each packet would double the size of a kernel's slice.
//! So these slices have a sequence of their own, whose default track and step clock are set again
//! for each run of slices on one track.

use super::buffer::{Fields, PacketBuffer, write_packet};
use super::sequence::{Timestamp, write_defaults, write_step_clock};
use super::stencil::Stencil;
use super::work_packets::graph_fields;
use crate::event::WorkTimes;
use crate::format::{EventType, STATE_CLEARED, event, packet};
use crate::wire::Wire;

pub struct SliceSequence {
    pub id: u32,
    /// Whether the sequence's state has been cleared, which must precede all its other packets.
    has_begun: bool,
    /// The uuid of the default track, or 0.
    track: u64,
    /// The time that the next step counts from.
    clock: u64,
}

impl SliceSequence {
    pub fn new(id: u32) -> Self {
        Self {
            id,
            has_begun: false,
            track: 0,
            clock: 0,
        }
    }

    pub fn has_begun(&self) -> bool {
        self.has_begun
    }

    /// Returns the bytes to which packets of this sequence can be appended.
    pub fn packets<'a>(&mut self, buffer: &'a mut PacketBuffer) -> &'a mut Vec<u8> {
        let out = buffer.packets();
        if !std::mem::replace(&mut self.has_begun, true) {
            write_packet(out, self.id, |out| out.number(packet::FLAGS, STATE_CLEARED));
        }
        out
    }

    /// Puts the following slices on this track, which has been described.
    #[inline]
    pub fn enter_track(&mut self, buffer: &mut PacketBuffer, track: u64) {
        if self.track != track {
            (self.track, self.clock) = (track, 0);
            write_packet(self.packets(buffer), self.id, |out| {
                write_defaults(out, track);
                write_step_clock(out);
            });
        }
    }

    /// Adds the begin of a slice. `fields` writes the whole event, and anything else but the time.
    #[inline(always)]
    pub fn begin(&mut self, buffer: &mut PacketBuffer, time: u64, fields: impl Fields) {
        let timestamp = Timestamp::advance(&mut self.clock, time);
        buffer.add(self.id, Timed(timestamp, fields));
    }

    /// Adds a whole slice by the fast path. Returns false, and adds nothing, if the slice begins
    /// before the previous event or its times do not suit the stencil.
    #[inline(always)]
    pub fn stamp(
        &mut self,
        buffer: &mut PacketBuffer,
        stencil: &Stencil,
        arrow: u64,
        times: &WorkTimes,
    ) -> bool {
        let WorkTimes { begin, end, .. } = *times;
        // A negative difference wraps around, and so is too large.
        let (step, duration) = (begin.wrapping_sub(self.clock), end.wrapping_sub(begin));
        let is_written = stencil.write(buffer, arrow, step, duration, graph_fields(times), true);
        if is_written {
            self.clock = end;
        }
        is_written
    }

    /// Adds the end of the track's innermost slice.
    #[inline(always)]
    pub fn end(&mut self, buffer: &mut PacketBuffer, time: u64) {
        let timestamp = Timestamp::advance(&mut self.clock, time);
        buffer.add(self.id, Timed(timestamp, SliceEnd));
    }
}

/// A packet's fields and its timestamp.
struct Timed<F>(Timestamp, F);

impl<F: Fields> Fields for Timed<F> {
    #[inline(always)]
    fn write(&self, out: &mut impl Wire) {
        self.1.write(out);
        self.0.write(out);
    }
}

struct SliceEnd;

impl Fields for SliceEnd {
    #[inline(always)]
    fn write(&self, out: &mut impl Wire) {
        out.message(packet::EVENT, |out| {
            out.number(event::TYPE, EventType::End as u64)
        });
    }
}
