//! A buffer of packets, with spare room at its end in which short packets are encoded directly.
//!
//! A `Vec` checks its capacity and stores its length for each byte, which would double an event's
//! cost. A [`Window`] has a fixed size and keeps its length in a register.

use crate::format::{packet, trace};
use crate::wire::{BLOCK, Wire};

/// A packet below this size needs one byte for each of its lengths.
const SHORT: usize = 0x80;
const WINDOW: usize = SHORT + BLOCK;
/// How many bytes of spare room are added at a time.
const GROWTH: usize = 1024;
/// The value of `used` which means that all of `bytes` are packets, since callers may change its
/// length.
const ALL: usize = usize::MAX / 2;

/// Appends a packet with the fields that `body` writes.
pub fn write_packet(out: &mut Vec<u8>, sequence: u32, body: impl FnOnce(&mut Vec<u8>)) {
    out.message(trace::PACKET, |out| {
        out.number(packet::SEQUENCE, sequence.into());
        body(out);
    });
}

/// The fields of a packet. They are written a second time if they do not fit a [`Window`].
pub trait Fields {
    fn write(&self, out: &mut impl Wire);
}

/// Spare room that is large enough for a block at any offset which fits a `u8`, so that writing one
/// needs no bounds check.
pub type Room = [u8; 256 + 48];

pub struct PacketBuffer {
    bytes: Vec<u8>,
    /// How many of the bytes are packets.
    used: usize,
}

impl PacketBuffer {
    pub fn new() -> Self {
        Self {
            bytes: Vec::new(),
            used: ALL,
        }
    }

    #[inline(always)]
    pub fn size(&self) -> usize {
        self.used.min(self.bytes.len())
    }

    /// Returns the packets without the spare room, for the caller to append to or to take.
    pub fn packets(&mut self) -> &mut Vec<u8> {
        self.bytes.truncate(self.used);
        self.used = ALL;
        &mut self.bytes
    }

    /// Adds the packet that `encode` writes, and returns true, if it is short and there is room for
    /// it.
    #[inline(always)]
    pub fn add_short(&mut self, encode: impl FnOnce(&mut Window<'_>)) -> bool {
        let room = self.bytes.get_mut(self.used..);
        let Some(bytes) = room.and_then(|room| room.first_chunk_mut()) else {
            return false;
        };
        let mut window = Window { bytes, length: 0 };
        encode(&mut window);
        let is_short = window.length < SHORT;
        if is_short {
            self.used += window.length;
        }
        is_short
    }

    /// Adds a packet at a third of the cost of [`write_packet`], provided that it is short.
    #[inline(always)]
    pub fn add(&mut self, sequence: u32, fields: impl Fields) {
        let is_written = self.add_short(
            #[inline(always)]
            |window| {
                let length_at = window.open_message(trace::PACKET);
                // Until the first field whose size varies, the compiler knows each byte's place.
                fields.write(window);
                window.number(packet::SEQUENCE, sequence.into());
                window.close_message(length_at);
            },
        );
        if !is_written {
            write_packet(self.packets(), sequence, |out| fields.write(out));
            self.make_room();
        }
    }

    /// Adds the packets that `fill` writes at the start of the spare room. It returns their length.
    #[inline(always)]
    pub fn add_in_room(&mut self, fill: impl FnOnce(&mut Room) -> u8) {
        if self.bytes.len() < self.used + size_of::<Room>() {
            self.make_room();
        }
        if let Some(room) = self.bytes[self.used..].first_chunk_mut() {
            self.used += usize::from(fill(room));
        }
    }

    /// Makes room for the next short packets.
    pub fn make_room(&mut self) {
        self.used = self.size();
        self.bytes.resize(self.used + GROWTH, 0);
    }
}

/// Encodes fields that take at most [`BLOCK`] bytes, and returns the block and its used length.
#[inline(always)]
pub fn encode_block(encode: impl FnOnce(&mut Window<'_>)) -> ([u8; BLOCK], u8) {
    let bytes = &mut [0; WINDOW];
    let mut window = Window { bytes, length: 0 };
    encode(&mut window);
    let length = window.length as u8;
    (std::array::from_fn(|index| bytes[index]), length)
}

/// The room for one short packet. A longer packet wraps around and garbles it, which its length
/// reveals.
pub struct Window<'a> {
    bytes: &'a mut [u8; WINDOW],
    length: usize,
}

impl Window<'_> {
    #[inline(always)]
    pub fn set(&mut self, at: usize, byte: u8) {
        self.bytes[at % SHORT] = byte;
    }
}

impl Wire for Window<'_> {
    #[inline(always)]
    fn position(&self) -> usize {
        self.length
    }

    #[inline(always)]
    fn put_block<const N: usize>(&mut self, block: &[u8; N], length: usize) {
        self.bytes[self.length % SHORT..][..N].copy_from_slice(block);
        self.length += length;
    }

    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        if let Some(room) = self.bytes[self.length % SHORT..].get_mut(..bytes.len()) {
            room.copy_from_slice(bytes);
        }
        self.length += bytes.len();
    }

    #[inline(always)]
    fn close_message(&mut self, length_at: usize) {
        self.set(length_at, (self.length - length_at - 1) as u8);
    }
}
