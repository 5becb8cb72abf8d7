//! Encodes protobuf fields.

use super::tags::{DELIMITED, FIXED_64, VARINT};

/// The most bytes that [`Wire::put_block`] takes.
pub const BLOCK: usize = 32;

/// A destination for encoded protobuf.
pub trait Wire: Sized {
    /// How many bytes have been written.
    fn position(&self) -> usize;

    /// Adds the first `length` bytes of a block. Copying a fixed size needs no call of `memcpy`.
    fn put_block<const N: usize>(&mut self, block: &[u8; N], length: usize);

    /// Adds bytes as they are.
    fn put(&mut self, bytes: &[u8]);

    /// Ends a nested message by filling in its length, for which one byte was reserved at
    /// `length_at`.
    fn close_message(&mut self, length_at: usize);

    /// Adds a varint with no tag.
    #[inline(always)]
    fn varint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.put_block(&[value as u8 | 0x80], 1);
            value >>= 7;
        }
        self.put_block(&[value as u8], 1);
    }

    /// Adds a field's tag.
    #[inline(always)]
    fn tag(&mut self, field: u32, wire_type: u32) {
        let (bytes, length) = tag_and_byte(field, wire_type, 0);
        self.put_block(&bytes, length - 1);
    }

    /// Adds a field that holds a varint.
    #[inline(always)]
    fn number(&mut self, field: u32, value: u64) {
        self.tag_and_varint(field, VARINT, value);
    }

    /// Adds a field that holds a varint, unless its value is 0.
    #[inline(always)]
    fn nonzero(&mut self, field: u32, value: u64) {
        if value != 0 {
            self.number(field, value);
        }
    }

    /// Adds a tag and a varint. Most varints have one byte, which is written in one block with the
    /// tag.
    #[inline(always)]
    fn tag_and_varint(&mut self, field: u32, wire_type: u32, value: u64) {
        if value < 0x80 {
            let (bytes, length) = tag_and_byte(field, wire_type, value as u8);
            self.put_block(&bytes, length);
        } else {
            let (bytes, length) = tag_and_byte(field, wire_type, value as u8 | 0x80);
            self.put_block(&bytes, length);
            self.varint(value >> 7);
        }
    }

    /// Adds a field that holds eight bytes.
    #[inline(always)]
    fn fixed(&mut self, field: u32, value: u64) {
        self.tag(field, FIXED_64);
        self.put_block(&value.to_le_bytes(), 8);
    }

    /// Adds a field that holds text.
    #[inline(always)]
    fn text(&mut self, field: u32, value: &str) {
        self.tag_and_varint(field, DELIMITED, value.len() as u64);
        self.put(value.as_bytes());
    }

    /// Begins a nested message, and returns the position of the byte reserved for its length.
    #[inline(always)]
    fn open_message(&mut self, field: u32) -> usize {
        self.tag_and_varint(field, DELIMITED, 0);
        self.position() - 1
    }

    /// Adds a field that holds what `body` writes.
    #[inline(always)]
    fn message(&mut self, field: u32, body: impl FnOnce(&mut Self)) {
        let length_at = self.open_message(field);
        body(self);
        self.close_message(length_at);
    }
}

/// Encodes a tag followed by one byte, and returns the bytes and their number.
#[inline(always)]
fn tag_and_byte(field: u32, wire_type: u32, byte: u8) -> ([u8; 8], usize) {
    let (mut tag, mut bytes, mut last) = (field << 3 | wire_type, [0; 8], 0);
    while tag >= 0x80 {
        bytes[last] = tag as u8 | 0x80;
        (tag, last) = (tag >> 7, last + 1);
    }
    (bytes[last], bytes[last + 1]) = (tag as u8, byte);
    (bytes, last + 2)
}

impl Wire for Vec<u8> {
    fn position(&self) -> usize {
        self.len()
    }

    #[inline]
    fn put_block<const N: usize>(&mut self, block: &[u8; N], length: usize) {
        self.extend_from_slice(&block[..length]);
    }

    fn put(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }

    fn close_message(&mut self, length_at: usize) {
        let length = self.len() - length_at - 1;
        if length < 0x80 {
            self[length_at] = length as u8;
        } else {
            widen(self, length_at, 1, length as u64);
        }
    }
}

/// Replaces the `room` bytes at `at` with a varint that needs more, and moves the rest up.
pub fn widen(out: &mut Vec<u8>, at: usize, room: usize, value: u64) {
    let end = out.len();
    out.varint(value);
    let size = out.len() - end;
    let mut encoded = [0; 10];
    encoded[..size].copy_from_slice(&out[end..]);
    out.copy_within(at + room..end, at + size);
    out[at..at + size].copy_from_slice(&encoded[..size]);
    out.truncate(end + size - room);
}

/// Bytes that are encoded once and written many times.
pub struct Encoded {
    first: [u8; BLOCK],
    rest: Box<[u8]>,
    length: usize,
}

impl Encoded {
    pub fn new(bytes: &[u8]) -> Self {
        let (start, rest) = bytes.split_at(bytes.len().min(BLOCK));
        let mut first = [0; BLOCK];
        first[..start.len()].copy_from_slice(start);
        Self {
            first,
            rest: rest.into(),
            length: bytes.len(),
        }
    }

    #[inline(always)]
    pub fn length(&self) -> usize {
        self.length
    }

    #[inline(always)]
    pub fn write(&self, out: &mut impl Wire) {
        self.write_prefix(out, self.length);
    }

    #[inline(always)]
    pub fn write_prefix(&self, out: &mut impl Wire, length: usize) {
        out.put_block(&self.first, length.min(BLOCK));
        if length > BLOCK {
            out.put(&self.rest[..length - BLOCK]);
        }
    }

    /// The bytes as one padded block and their number, if they fit a block.
    #[inline(always)]
    pub fn as_block(&self) -> Option<(&[u8; BLOCK], usize)> {
        (self.length <= BLOCK).then_some((&self.first, self.length))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_is_its_tag_and_its_value_whatever_their_sizes() {
        for field in (0..29).map(|bits| (1 << bits) | 1) {
            for value in (0..64).map(|bits| u64::MAX >> bits) {
                let (mut plain, mut whole) = (Vec::new(), Vec::new());
                plain.varint(u64::from(field << 3));
                plain.varint(value);
                whole.number(field, value);
                assert_eq!(whole, plain);
            }
        }
    }

    #[test]
    fn a_message_gets_its_length_whatever_its_size() {
        for length in [0, 127, 128, 300, 16_383, 16_384, 3_000_000] {
            let body: String = ('a'..='z').cycle().take(length).collect();
            let (mut plain, mut nested) = (vec![7], vec![7]);
            plain.text(60, &body);
            nested.message(60, |message| message.put(body.as_bytes()));
            assert!(plain == nested, "{length}");
        }
    }
}
