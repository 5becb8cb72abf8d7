//! Protobuf's encoding, read in place. prost would allocate for most packets, and a range has
//! 100 ns for two of them.

use std::borrow::Cow;

/// Bytes that are no protobuf.
#[derive(Debug, PartialEq)]
pub struct Malformed;

#[derive(Clone, Copy)]
pub enum Content<'a> {
    /// A varint, or the bits of a number of fixed width.
    Number(u64),
    Bytes(&'a [u8]),
}

#[inline(always)]
pub fn take_varint(bytes: &mut &[u8]) -> Result<u64, Malformed> {
    match *bytes {
        [only @ ..0x80, rest @ ..] => {
            *bytes = rest;
            Ok((*only).into())
        }
        [low, high @ ..0x80, rest @ ..] => {
            *bytes = rest;
            Ok(u64::from(low & 0x7f) | u64::from(*high) << 7)
        }
        [low, middle, high @ ..0x80, rest @ ..] => {
            *bytes = rest;
            Ok(u64::from(low & 0x7f) | u64::from(middle & 0x7f) << 7 | u64::from(*high) << 14)
        }
        _ => {
            let (value, length) = long_varint(bytes).ok_or(Malformed)?;
            *bytes = &bytes[length..];
            Ok(value)
        }
    }
}

/// Gives the value and its length.
#[inline(never)]
fn long_varint(bytes: &[u8]) -> Option<(u64, usize)> {
    let (mut value, mut taken) = (0, 0);
    // Version 1 has uuids and wall-clock times in most packets, so eight bytes are taken at once.
    let word = bytes.first_chunk().map(|eight| u64::from_le_bytes(*eight));
    if let Some(word) = word.filter(|word| word & MORE_FOLLOWS == MORE_FOLLOWS) {
        (value, taken) = (join_septets(word), 8);
    }
    for index in taken..10 {
        let byte = *bytes.get(index)?;
        value |= u64::from(byte & 0x7f) << (7 * index);
        if byte < 0x80 {
            return Some((value, index + 1));
        }
    }
    None
}

const MORE_FOLLOWS: u64 = u64::from_le_bytes([0x80; 8]);

/// Drops the top bit of each byte, and closes the gaps: in pairs, in fours, and then all.
#[inline(always)]
fn join_septets(word: u64) -> u64 {
    let pairs = word & 0x007f_007f_007f_007f | (word & 0x7f00_7f00_7f00_7f00) >> 1;
    let fours = pairs & 0x0000_3fff_0000_3fff | (pairs & 0x3fff_0000_3fff_0000) >> 2;
    fours & 0x0fff_ffff | (fours >> 32) << 28
}

#[inline(always)]
fn take_bytes<'a>(bytes: &mut &'a [u8], length: u64) -> Result<&'a [u8], Malformed> {
    if length > bytes.len() as u64 {
        return Err(Malformed);
    }
    let (taken, rest) = bytes.split_at(length as usize);
    *bytes = rest;
    Ok(taken)
}

/// The tag of a field that holds a varint.
pub const fn varint_tag(field: u32) -> u64 {
    (field as u64) << 3
}

/// The tag of a field that holds bytes or a message.
pub const fn bytes_tag(field: u32) -> u64 {
    varint_tag(field) | 2
}

/// The tag of a field that holds eight bytes.
pub const fn fixed_tag(field: u32) -> u64 {
    varint_tag(field) | 1
}

/// What follows this tag, which has two bytes at most, if it is the next.
#[inline(always)]
fn after_tag(tag: u64, bytes: &[u8]) -> Option<&[u8]> {
    match (tag, bytes) {
        (..0x80, [only, rest @ ..]) if *only == tag as u8 => Some(rest),
        (0x80.., [low, high, rest @ ..])
            if *low == tag as u8 | 0x80 && *high == (tag >> 7) as u8 =>
        {
            Some(rest)
        }
        _ => None,
    }
}

/// Takes a number if this field is the next, and is whole.
#[inline(always)]
pub fn take_number_of(field: u32, bytes: &mut &[u8]) -> Option<u64> {
    let mut rest = after_tag(varint_tag(field), bytes)?;
    let number = take_varint(&mut rest).ok()?;
    *bytes = rest;
    Some(number)
}

/// The same for a varint of exactly eight bytes, as a uuid of the recorder's is.
#[inline(always)]
pub fn take_uuid_of(field: u32, bytes: &mut &[u8]) -> Option<u64> {
    let (eight, rest) = after_tag(varint_tag(field), bytes)?.split_first_chunk()?;
    let word = u64::from_le_bytes(*eight);
    if word & MORE_FOLLOWS != MORE_FOLLOWS >> 8 {
        return None;
    }
    *bytes = rest;
    Some(join_septets(word))
}

/// The same for one of nine bytes, as a wall-clock time is from 1972 to 2262.
#[inline(always)]
pub fn take_time_of(field: u32, bytes: &mut &[u8]) -> Option<u64> {
    let (nine, rest) = after_tag(varint_tag(field), bytes)?.split_first_chunk::<9>()?;
    let [eight @ .., last] = *nine;
    let word = u64::from_le_bytes(eight);
    if word & MORE_FOLLOWS != MORE_FOLLOWS || last >= 0x80 {
        return None;
    }
    *bytes = rest;
    Some(join_septets(word) | u64::from(last) << 56)
}

/// Takes a tag and the byte after it, if they are these: a small number, or a message's length.
#[inline(always)]
pub fn take_exactly(tag: u64, byte: u8, bytes: &mut &[u8]) -> Option<()> {
    let (found, rest) = after_tag(tag, bytes)?.split_first()?;
    if *found != byte {
        return None;
    }
    *bytes = rest;
    Some(())
}

/// Takes a number of fixed width if this field is the next.
#[inline(always)]
pub fn take_fixed_of(field: u32, bytes: &mut &[u8]) -> Option<u64> {
    let (number, rest) = after_tag(fixed_tag(field), bytes)?.split_first_chunk()?;
    *bytes = rest;
    Some(u64::from_le_bytes(*number))
}

/// The same for a message.
#[inline(always)]
pub fn take_message_of<'a>(field: u32, bytes: &mut &'a [u8]) -> Option<Message<'a>> {
    let mut rest = after_tag(bytes_tag(field), bytes)?;
    let message = take_message(&mut rest).ok()?;
    *bytes = rest;
    Some(message)
}

/// What follows a [`bytes_tag`].
#[inline(always)]
pub fn take_message<'a>(bytes: &mut &'a [u8]) -> Result<Message<'a>, Malformed> {
    let length = take_varint(bytes)?;
    Ok(Message(take_bytes(bytes, length)?))
}

/// What follows any tag.
#[inline(always)]
pub fn take_content<'a>(tag: u64, bytes: &mut &'a [u8]) -> Result<Content<'a>, Malformed> {
    Ok(match tag & 7 {
        _ if tag < varint_tag(1) => return Err(Malformed),
        0 => Content::Number(take_varint(bytes)?),
        2 => Content::Bytes(take_message(bytes)?.0),
        1 => Content::Number(little_endian(take_bytes(bytes, 8)?)),
        5 => Content::Number(little_endian(take_bytes(bytes, 4)?)),
        _ => return Err(Malformed),
    })
}

/// The number and the content of the first field.
#[inline(always)]
pub fn take_field<'a>(bytes: &mut &'a [u8]) -> Result<(u32, Content<'a>), Malformed> {
    let tag = take_varint(bytes)?;
    Ok(((tag >> 3) as u32, take_content(tag, bytes)?))
}

fn little_endian(bytes: &[u8]) -> u64 {
    let mut padded = [0; 8];
    padded[..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(padded)
}

pub fn put_varint(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// A message whose fields are searched for one by one, which suits those that are rare or tiny.
#[derive(Clone, Copy, Debug, Default)]
pub struct Message<'a>(pub &'a [u8]);

impl<'a> Message<'a> {
    /// The fields up to the first that is malformed.
    pub fn fields(mut self) -> impl Iterator<Item = (u32, Content<'a>)> {
        std::iter::from_fn(move || take_field(&mut self.0).ok())
    }

    /// What follows the first field with this tag.
    #[inline(always)]
    fn after(mut self, wanted: u64) -> Option<&'a [u8]> {
        loop {
            let tag = take_varint(&mut self.0).ok()?;
            if tag == wanted {
                return Some(self.0);
            }
            take_content(tag, &mut self.0).ok()?;
        }
    }

    #[inline]
    pub fn number(self, wanted: u32) -> Option<u64> {
        if self.0.is_empty() {
            return None;
        }
        take_varint(&mut self.after(varint_tag(wanted))?).ok()
    }

    /// The number, if the message has no other field.
    #[inline(always)]
    pub fn only_number(mut self, wanted: u32) -> Option<u64> {
        take_number_of(wanted, &mut self.0).filter(|_| self.0.is_empty())
    }

    pub fn flag(self, wanted: u32) -> bool {
        self.number(wanted).is_some_and(|number| number != 0)
    }

    /// Takes all up to the next message in this field, and gives that.
    #[inline(always)]
    pub fn take_next(&mut self, wanted: u32) -> Option<Self> {
        self.0 = self.after(bytes_tag(wanted))?;
        take_message(&mut self.0).ok()
    }

    pub fn messages(mut self, wanted: u32) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || self.take_next(wanted))
    }

    pub fn message(mut self, wanted: u32) -> Option<Self> {
        self.take_next(wanted)
    }

    pub fn text(self, wanted: u32) -> Option<Cow<'a, str>> {
        Some(String::from_utf8_lossy(self.message(wanted)?.0))
    }

    /// Empty if the field is absent.
    pub fn string(self, wanted: u32) -> String {
        self.text(wanted).unwrap_or_default().into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn varints_of_every_length_are_read_whole_or_not_at_all() {
        let mut random = fastrand::Rng::with_seed(1);
        for shift in 0..64 {
            let (value, mut bytes) = ((random.u64(..) | 1 << 63) >> shift, Vec::new());
            put_varint(&mut bytes, value);
            assert_eq!(take_varint(&mut &bytes[..bytes.len() - 1]), Err(Malformed));
            bytes.extend([0xff; 9]);
            let field = [&[varint_tag(1) as u8], &bytes[..]].concat();
            let if_of_length = |length| (bytes.len() - 9 == length).then_some(value);
            assert_eq!(take_uuid_of(1, &mut &field[..]), if_of_length(8));
            assert_eq!(take_time_of(1, &mut &field[..]), if_of_length(9));
            let mut rest = &bytes[..];
            assert_eq!((take_varint(&mut rest), rest.len()), (Ok(value), 9));
        }
    }
}
