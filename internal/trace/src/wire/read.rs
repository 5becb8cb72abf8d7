//! Decodes protobuf fields without copying them.

use super::tags::{DELIMITED, FIXED_32, FIXED_64, VARINT, bytes_tag, varint_tag};
use std::borrow::Cow;

/// The error for bytes that are not valid protobuf.
#[derive(Debug, PartialEq)]
pub struct Malformed;

/// The value of a protobuf field.
#[derive(Clone, Copy)]
pub enum Content<'a> {
    /// A varint, or the bits of a number of fixed width.
    Number(u64),
    /// A string or a nested message.
    Bytes(&'a [u8]),
}

/// Takes a varint from the front of `bytes`.
#[inline(always)]
pub fn take_varint(bytes: &mut &[u8]) -> Result<u64, Malformed> {
    let (value, rest) = match *bytes {
        [only @ ..0x80, rest @ ..] => (u64::from(*only), rest),
        [low, high @ ..0x80, rest @ ..] => (u64::from(low & 0x7f) | u64::from(*high) << 7, rest),
        longer => long_varint(longer).ok_or(Malformed)?,
    };
    *bytes = rest;
    Ok(value)
}

/// Decodes a varint of three bytes or more. Track uuids and times take eight or nine, so the first
/// eight are decoded at once with bit operations.
#[inline]
fn long_varint(bytes: &[u8]) -> Option<(u64, &[u8])> {
    const MORE: u64 = 0x8080_8080_8080_8080;
    let word = match bytes.first_chunk() {
        Some(eight) => u64::from_le_bytes(*eight),
        None => (bytes.iter().rev()).fold(MORE, |word, byte| word << 8 | u64::from(*byte)),
    };
    let last_bytes = !word & MORE;
    let up_to_the_first = last_bytes ^ last_bytes.wrapping_sub(1);
    // Pack the 7-bit groups together in pairs, then the 14-bit groups, then the 28-bit groups.
    let bits = word & up_to_the_first;
    let bits = bits & 0x007f_007f_007f_007f | (bits & 0x7f00_7f00_7f00_7f00) >> 1;
    let bits = bits & 0x0000_3fff_0000_3fff | (bits & 0x3fff_0000_3fff_0000) >> 2;
    let value = bits & 0x0fff_ffff | (bits & 0x0fff_ffff_0000_0000) >> 4;
    if last_bytes != 0 {
        return Some((
            value,
            &bytes[last_bytes.trailing_zeros() as usize / 8 + 1..],
        ));
    }
    let (high, rest) = match bytes.get(8..)? {
        [ninth @ ..0x80, rest @ ..] => (*ninth, rest),
        [ninth, tenth @ ..0x80, rest @ ..] => (ninth & 0x7f | tenth << 7, rest),
        _ => return None,
    };
    Some((value | u64::from(high) << 56, rest))
}

/// Takes the length and the content that follow a [`bytes_tag`] from the front of `bytes`.
#[inline(always)]
pub fn take_message<'a>(bytes: &mut &'a [u8]) -> Result<Message<'a>, Malformed> {
    let length = usize::try_from(take_varint(bytes)?).map_err(|_| Malformed)?;
    let (taken, rest) = bytes.split_at_checked(length).ok_or(Malformed)?;
    *bytes = rest;
    Ok(Message(taken))
}

#[inline(always)]
fn take_array<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], Malformed> {
    let (taken, rest) = bytes.split_first_chunk().ok_or(Malformed)?;
    *bytes = rest;
    Ok(*taken)
}

/// Takes the value that follows `tag` from the front of `bytes`.
#[inline(always)]
pub fn take_content<'a>(tag: u64, bytes: &mut &'a [u8]) -> Result<Content<'a>, Malformed> {
    Ok(match tag as u32 & 7 {
        _ if tag < varint_tag(1) => return Err(Malformed),
        VARINT => Content::Number(take_varint(bytes)?),
        DELIMITED => Content::Bytes(take_message(bytes)?.0),
        FIXED_64 => Content::Number(u64::from_le_bytes(take_array(bytes)?)),
        FIXED_32 => Content::Number(u32::from_le_bytes(take_array(bytes)?).into()),
        _ => return Err(Malformed),
    })
}

/// Takes one field from the front of `bytes`, and returns its number and its value.
#[inline(always)]
pub fn take_field<'a>(bytes: &mut &'a [u8]) -> Result<(u32, Content<'a>), Malformed> {
    let tag = take_varint(bytes)?;
    Ok(((tag >> 3) as u32, take_content(tag, bytes)?))
}

/// An encoded message. Each accessor searches it linearly, which suits messages that are rare or
/// tiny.
#[derive(Clone, Copy, Debug, Default)]
pub struct Message<'a>(pub &'a [u8]);

impl<'a> Message<'a> {
    /// Iterates over the fields, and stops at the first malformed one.
    #[inline]
    pub fn fields(mut self) -> impl Iterator<Item = (u32, Content<'a>)> {
        std::iter::from_fn(move || take_field(&mut self.0).ok())
    }

    /// The bytes that follow the first tag with this value.
    #[inline(always)]
    fn after(mut self, wanted: u64) -> Option<&'a [u8]> {
        while !self.0.is_empty() {
            let tag = take_varint(&mut self.0).ok()?;
            if tag == wanted {
                return Some(self.0);
            }
            take_content(tag, &mut self.0).ok()?;
        }
        None
    }

    /// The value of the first varint field with this number.
    #[inline(always)]
    pub fn number(self, wanted: u32) -> Option<u64> {
        // Most messages are empty, and for those the call is skipped.
        (!self.0.is_empty()).then(|| self.find_number(wanted))?
    }

    fn find_number(self, wanted: u32) -> Option<u64> {
        take_varint(&mut self.after(varint_tag(wanted))?).ok()
    }

    /// Whether the varint field with this number is present and not 0.
    pub fn flag(self, wanted: u32) -> bool {
        self.number(wanted).is_some_and(|number| number != 0)
    }

    /// Advances past the next nested message with this field number, and returns that message.
    #[inline(always)]
    pub fn take_next(&mut self, wanted: u32) -> Option<Self> {
        self.0 = self.after(bytes_tag(wanted))?;
        take_message(&mut self.0).ok()
    }

    /// Iterates over the nested messages with this field number.
    #[inline]
    pub fn messages(mut self, wanted: u32) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || self.take_next(wanted))
    }

    /// The first nested message with this field number.
    pub fn message(mut self, wanted: u32) -> Option<Self> {
        self.take_next(wanted)
    }

    /// The first string with this field number.
    pub fn text(self, wanted: u32) -> Option<Cow<'a, str>> {
        Some(String::from_utf8_lossy(self.message(wanted)?.0))
    }

    /// As [`text`](Self::text), but owned, and empty if the field is absent.
    pub fn string(self, wanted: u32) -> String {
        self.text(wanted).unwrap_or_default().into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wire::Wire;

    #[test]
    fn varints_of_every_length_are_read_whole_or_not_at_all() {
        for shift in 0..64 {
            let (value, mut bytes) = (0x9e37_79b9_7f4a_7c15 >> shift, Vec::new());
            bytes.varint(value);
            assert_eq!(take_varint(&mut &bytes[..bytes.len() - 1]), Err(Malformed));
            assert_eq!(take_varint(&mut &bytes[..]), Ok(value));
            bytes.extend([0xff; 9]);
            let mut rest = &bytes[..];
            assert_eq!((take_varint(&mut rest), rest.len()), (Ok(value), 9));
        }
    }
}
