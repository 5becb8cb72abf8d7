//! Encodes one thread's sequence of packets, which share interned names, a default track and a
//! clock.

use super::buffer::{Fields, PacketBuffer, Window, write_packet};
use crate::format::{
    EventType, STATE_CLEARED, STEP_CLOCK, WALL_CLOCK, clock, defaults, event, extra, packet,
    snapshot, trace,
};
use crate::wire::{BLOCK, Encoded, VARINT, Wire, widen};

/// The sequence of the packets that belong to no thread.
pub const PROCESS_SEQUENCE: u32 = 1;

/// The offset of the timestamp in an event's packet. Two bytes are reserved for it.
const STEP_AT: usize = 3;
const STEP_LIMIT: u64 = 1 << 14;

/// Writes one clock of a snapshot. Its reading is always 0, because files are joined in any order,
/// and Perfetto refuses a snapshot that is older than the one before it.
pub fn write_clock(out: &mut Vec<u8>, id: u64) {
    out.message(snapshot::CLOCK, |out| {
        out.number(clock::ID, id);
        out.number(clock::TIME, 0);
        out.number(clock::IS_INCREMENTAL, (id == STEP_CLOCK).into());
    });
}

/// Writes the field that makes `track` and the step clock the defaults of a packet's sequence.
pub fn write_defaults(out: &mut Vec<u8>, track: u64) {
    out.message(packet::DEFAULTS, |out| {
        out.number(defaults::CLOCK, STEP_CLOCK);
        out.message(defaults::EVENT, |out| out.number(event::TRACK, track));
    });
}

/// Writes the snapshot that sets the step clock of a packet's sequence to 0.
pub fn write_step_clock(out: &mut Vec<u8>) {
    out.message(packet::CLOCK_SNAPSHOT, |out| {
        write_clock(out, WALL_CLOCK);
        write_clock(out, STEP_CLOCK);
    });
}

/// Writes a packet's timestamp on the wall clock, which does not move the sequence's step clock.
#[inline(always)]
pub fn write_wall_time(out: &mut impl Wire, time: u64) {
    out.number(packet::CLOCK, WALL_CLOCK);
    out.tag(packet::TIMESTAMP, VARINT);
    // Nine bytes need no loop, and hold any time that Perfetto can, up to the year 2262.
    out.put_block(&low_bytes_of_varint(time), 8);
    out.put_block(&[(time >> 56) as u8 & 0x7f], 1);
}

/// A packet's timestamp.
#[derive(Clone, Copy)]
pub enum Timestamp {
    /// The time since the sequence's previous event.
    Step(u64),
    /// A wall-clock time, for an event that is earlier than the previous one.
    Wall(u64),
}

impl Timestamp {
    /// Chooses the shorter form that can express `time`, and moves `clock` if that is a step.
    #[inline(always)]
    pub fn advance(clock: &mut u64, time: u64) -> Self {
        let Some(step) = time.checked_sub(*clock) else {
            return Self::Wall(time);
        };
        *clock = time;
        Self::Step(step)
    }

    #[inline(always)]
    pub fn write(self, out: &mut impl Wire) {
        match self {
            Self::Step(step) => out.number(packet::TIMESTAMP, step),
            Self::Wall(time) => write_wall_time(out, time),
        }
    }
}

/// Writes an event and its wall-clock time into a packet, without moving the sequence's clock.
#[inline(always)]
pub fn write_event_at<W: Wire>(out: &mut W, time: u64, kind: EventType, body: impl FnOnce(&mut W)) {
    write_wall_time(out, time);
    out.message(packet::EVENT, |out| {
        out.number(event::TYPE, kind as u64);
        body(out);
    });
}

/// Encodes the low 56 bits of a value as the first eight bytes of a longer varint.
#[inline(always)]
pub fn low_bytes_of_varint(value: u64) -> [u8; 8] {
    // Spread the bits into groups of 28, then of 14, then of 7.
    let bits = value & 0x0fff_ffff | (value & 0x00ff_ffff_f000_0000) << 4;
    let bits = bits & 0x0000_3fff_0000_3fff | (bits & 0x0fff_c000_0fff_c000) << 2;
    let bits = bits & 0x007f_007f_007f_007f | (bits & 0x3f80_3f80_3f80_3f80) << 1;
    (bits | 0x8080_8080_8080_8080).to_le_bytes()
}

/// An event that can encode itself. It is written into a window first and, if that is too small,
/// again into a `Vec`.
pub trait Shape {
    /// Writes a [template](Sequence::template), and after it any more fields of the event.
    fn write(&self, out: &mut impl Wire);

    /// The event's type, if that differs from the template's.
    fn other_type(&self) -> Option<EventType> {
        None
    }
}

pub struct Sequence {
    pub id: u32,
    pub buffer: PacketBuffer,
    /// The time that the next step counts from.
    stepped_to: u64,
    /// The offset of the event's length in its packet. The event's type is two bytes further on.
    event_length_at: usize,
    last_name_id: u64,
}

impl Sequence {
    pub fn new(serial: u64) -> Self {
        // Each odd id is left for the device work that the thread before it reports.
        let id = PROCESS_SEQUENCE + 1 + 2 * (serial % (1 << 30)) as u32;
        Self {
            id,
            buffer: PacketBuffer::new(),
            stepped_to: 0,
            last_name_id: 0,
            event_length_at: event_head(id, EventType::End).len() - 3,
        }
    }

    /// Starts the sequence. This clears what another process's sequence with the same id has left,
    /// and sets the default track.
    pub fn begin(&mut self, track: u64) {
        self.packet(|out| {
            out.number(packet::FLAGS, STATE_CLEARED);
            write_defaults(out, track);
        });
        self.packet(write_step_clock);
    }

    pub fn packets(&mut self) -> &mut Vec<u8> {
        self.buffer.packets()
    }

    pub fn packet(&mut self, body: impl FnOnce(&mut Vec<u8>)) {
        write_packet(self.buffer.packets(), self.id, body);
    }

    /// As [`packet`](Self::packet) at a third of the cost, for packets that are frequent and mostly
    /// short.
    #[inline(always)]
    pub fn add(&mut self, fields: impl Fields) {
        self.buffer.add(self.id, fields);
    }

    /// Returns an id for an interned name that no other name on this sequence has.
    pub fn next_name_id(&mut self) -> u64 {
        self.last_name_id += 1;
        self.last_name_id
    }

    /// Moves the clock to `time`, which is not before the previous event's, and returns the step.
    pub fn step_to(&mut self, time: u64) -> u64 {
        time - std::mem::replace(&mut self.stepped_to, time)
    }

    /// Returns the timestamp of an event that is about to be added, and may precede the previous one.
    pub fn timestamp(&mut self, time: u64) -> Timestamp {
        Timestamp::advance(&mut self.stepped_to, time)
    }

    /// Adds a packet that holds only one varint field of `extra`.
    pub fn extra(&mut self, field: u32, value: u64) {
        self.packet(|out| out.message(packet::EXTRA, |out| out.number(field, value)));
    }

    /// Adds a packet that holds only `extra`, with a time and the fields that `body` writes.
    pub fn extra_at(&mut self, time: u64, body: impl FnOnce(&mut Vec<u8>)) {
        self.packet(|out| {
            out.message(packet::EXTRA, |out| {
                out.number(extra::TIME, time);
                body(out);
            });
        });
    }

    /// Encodes the constant start of an event's packet. If it fits a block, its lengths are filled
    /// in, so that only its step is missing.
    pub fn template(&self, kind: EventType, body: impl FnOnce(&mut Vec<u8>)) -> Encoded {
        let mut bytes = event_head(self.id, kind);
        body(&mut bytes);
        if bytes.len() <= BLOCK {
            bytes.close_message(self.event_length_at);
            bytes.close_message(1);
        }
        Encoded::new(&bytes)
    }

    /// As [`write`](Self::write), for an event that has nothing but its template.
    #[inline(always)]
    pub fn write_template(&mut self, time: u64, template: &Encoded) {
        let step = time - self.stepped_to;
        let block = template.as_block().filter(|_| step < STEP_LIMIT);
        let is_written = block.is_some_and(|(block, length)| {
            self.buffer.add_short(|window| {
                window.put_block(block, length);
                set_step(window, step);
            })
        });
        if is_written {
            self.stepped_to = time;
        } else {
            self.write_out_of_line(time, template);
        }
    }

    #[inline(never)]
    fn write_out_of_line(&mut self, time: u64, template: &Encoded) {
        self.write(time, template);
    }

    /// Adds an event. `time` must not be before that of the previous event.
    #[inline(always)]
    pub fn write(&mut self, time: u64, event: impl Shape) {
        let (step, length_at) = (time - self.stepped_to, self.event_length_at);
        let is_written = step < STEP_LIMIT
            && self.buffer.add_short(
                #[inline(always)]
                |window| {
                    event.write(window);
                    if let Some(kind) = event.other_type() {
                        window.set(length_at + 2, kind as u8);
                    }
                    set_step(window, step);
                    window.close_message(length_at);
                    window.close_message(1);
                },
            );
        if is_written {
            self.stepped_to = time;
        } else {
            self.write_slowly(time, event);
        }
    }

    #[cold]
    #[inline(never)]
    fn write_slowly(&mut self, time: u64, event: impl Shape) {
        self.write_with_extra(time, event, None);
        self.buffer.make_room();
    }

    /// Adds an event of any size. Its packet may also hold one varint field of `extra`.
    pub fn write_with_extra(&mut self, time: u64, event: impl Shape, extra: Option<(u32, u64)>) {
        let step = self.step_to(time);
        let out = self.buffer.packets();
        let start = out.len();
        event.write(out);
        if let Some(kind) = event.other_type() {
            out[start + self.event_length_at + 2] = kind as u8;
        }
        out.close_message(start + self.event_length_at);
        if let Some((field, value)) = extra {
            out.message(packet::EXTRA, |out| out.number(field, value));
        }
        if step < STEP_LIMIT {
            out[start + STEP_AT..][..2].copy_from_slice(&padded(step));
        } else {
            widen(out, start + STEP_AT, 2, step);
        }
        out.close_message(start + 1);
    }
}

#[inline(always)]
fn set_step(window: &mut Window<'_>, step: u64) {
    let [low, high] = padded(step);
    window.set(STEP_AT, low);
    window.set(STEP_AT + 1, high);
}

/// Encodes a step as a varint that is padded to two bytes.
#[inline(always)]
fn padded(step: u64) -> [u8; 2] {
    [step as u8 | 0x80, (step >> 7) as u8]
}

/// Encodes an event's packet up to its type, with room for the step and for both lengths.
fn event_head(sequence: u32, kind: EventType) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(64);
    bytes.open_message(trace::PACKET);
    bytes.number(packet::TIMESTAMP, STEP_LIMIT - 1);
    bytes.number(packet::SEQUENCE, sequence.into());
    bytes.open_message(packet::EVENT);
    bytes.number(event::TYPE, kind as u64);
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_written_as_any_varint_is() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let (time, mut plain) = (random.u64(1 << 56..), Vec::new());
            plain.varint(time);
            assert_eq!(plain[..8], low_bytes_of_varint(time));
        }
    }

    #[test]
    fn the_fast_ways_write_what_the_slow_one_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for serial in [0, 200, 70_000] {
            let (mut fast, mut slow) = (Sequence::new(serial), Sequence::new(serial));
            let mut time = 0;
            for size in (0..300).cycle().take(3000) {
                let name = "n".repeat(size);
                let template = fast.template(EventType::Begin, |out| out.text(event::NAME, &name));
                time += [0, 127, STEP_LIMIT - 1, STEP_LIMIT, 1 << 40][random.usize(..5)];
                if random.bool() {
                    fast.write(time, &template);
                } else {
                    fast.write_template(time, &template);
                }
                slow.write_with_extra(time, &template, None);
                if random.u8(..20) == 0 {
                    assert_eq!(fast.packets().split_off(0), slow.packets().split_off(0));
                }
            }
            assert_eq!(fast.packets(), slow.packets());
        }
    }
}
