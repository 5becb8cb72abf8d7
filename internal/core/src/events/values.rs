//! The binary encoding of an event's run-time values. They are written once as the arguments are
//! evaluated, read in place by a vendor's back end, and copied whole by the recorder.
//!
//! Each entry starts with a 64-bit word that holds its [`Role`], its type and, for a text, its
//! length. A number follows in one word. A text follows with its NUL, padded to whole words.

use crate::text::{CleanStr, TextWriter, append};
use crate::unwind::catch_panic;
use gpu_annotate_types::value::Value;
use std::fmt::Arguments;

const WORD: usize = 8;

/// Defines an enum that is stored as a byte, with a `from_byte` that covers every variant.
#[macro_export]
macro_rules! stored_enum {
    ($(#[$doc:meta])* $visibility:vis enum $name:ident { $($(#[$about:meta])* $variant:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        $visibility enum $name { $($(#[$about])* $variant,)* }

        impl $name {
            #[inline(always)]
            $visibility fn from_byte(byte: u8) -> Option<Self> {
                match byte {
                    $(_ if byte == Self::$variant as u8 => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}
pub use stored_enum;

stored_enum! {
    /// The option that an entry holds. If an option such as the name or colour appears twice, the
    /// later one wins.
    pub enum Role {
        Name,
        Color,
        Category,
        Payload,
        Stream,
        Level,
        Flow,
        /// An arrow to another event. Unlike a `Flow`, it is not shown as a field, and has separate
        /// ids.
        Link,
        /// The value of the label's next field that is not a string literal.
        Field,
        /// The key of a field that the label does not have.
        Key,
        /// The value for the `Key` before it.
        KeyedField,
    }
}

stored_enum! {
    enum ValueType {
        U64,
        I64,
        F64,
        Bool,
        Text,
    }
}

/// A buffer of encoded entries. If memory runs out, further entries are dropped.
#[derive(Default)]
pub struct ValueBuffer(Vec<u8>);

#[inline(always)]
const fn header(role: Role, value_type: ValueType, length: usize) -> u64 {
    role as u64 | (value_type as u64) << 8 | (length as u64) << 32
}

/// Rounds up to whole words. `next_multiple_of` would need a branch.
#[inline(always)]
const fn whole_words(bytes: usize) -> usize {
    (bytes + WORD - 1) & !(WORD - 1)
}

/// The header of a stream entry. One word with the stream's id completes the entry.
pub const STREAM_HEADER: u64 = header(Role::Stream, ValueType::U64, 0);

impl ValueBuffer {
    #[inline]
    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline]
    pub fn values(&self) -> Values<'_> {
        Values(&self.0)
    }

    #[inline(always)]
    pub fn add(&mut self, role: Role, value: Value<'_>) {
        match value {
            Value::U64(number) => self.add_number(role, ValueType::U64, number),
            Value::I64(number) => self.add_number(role, ValueType::I64, number as u64),
            Value::F64(number) => self.add_number(role, ValueType::F64, number.to_bits()),
            Value::Bool(flag) => self.add_number(role, ValueType::Bool, flag.into()),
            Value::Str(text) => self.add_str(role, text),
        }
    }

    #[inline]
    fn add_number(&mut self, role: Role, value_type: ValueType, bits: u64) {
        let entry = u128::from(header(role, value_type, 0)) | u128::from(bits) << 64;
        if self.0.capacity() - self.0.len() < 2 * WORD {
            return self.grow_and_add(entry);
        }
        self.0.extend_from_slice(&entry.to_le_bytes());
    }

    /// Grows the buffer. The entry is passed by value, so that the fast path need not store it on
    /// the stack.
    #[cold]
    #[inline(never)]
    fn grow_and_add(&mut self, entry: u128) {
        append(&mut self.0, &entry.to_le_bytes());
    }

    #[inline(never)]
    fn add_str(&mut self, role: Role, text: &str) {
        self.add_text(role, |writer| {
            writer.push(text);
            true
        });
    }

    /// Adds a formatted text, which runs the user's `Display` code. If that panics, adds nothing
    /// and returns `false`.
    #[inline(never)]
    pub fn add_formatted(&mut self, role: Role, text: Arguments<'_>) -> bool {
        self.add_text(role, |writer| catch_panic(|| writer.format(text)))
    }

    #[inline(always)]
    fn add_text(&mut self, role: Role, write: impl FnOnce(&mut TextWriter<'_>) -> bool) -> bool {
        let start = self.0.len();
        if !append(&mut self.0, &[0; WORD]) {
            return true;
        }
        let mut writer = TextWriter::new(&mut self.0);
        let has_returned = write(&mut writer);
        if let Some(length) = writer.finish().filter(|_| has_returned) {
            let header = header(role, ValueType::Text, length);
            self.0[start..start + WORD].copy_from_slice(&header.to_le_bytes());
            self.0.truncate(start + WORD + whole_words(length));
        } else {
            self.0.truncate(start);
        }
        has_returned
    }
}

/// An iterator over the entries of a [`ValueBuffer`], in order.
#[derive(Clone, Copy)]
pub struct Values<'a>(&'a [u8]);

/// An entry's value. A text keeps its NUL, so that it can be passed to a vendor's tool.
#[derive(Clone, Copy)]
pub enum Stored<'a> {
    Number(Value<'static>),
    Text(CleanStr<'a>),
}

impl<'a> Stored<'a> {
    #[inline(always)]
    pub fn value(self) -> Value<'a> {
        match self {
            Self::Number(number) => number,
            Self::Text(text) => Value::Str(text.as_str()),
        }
    }

    #[inline(always)]
    pub fn text(self) -> Option<CleanStr<'a>> {
        match self {
            Self::Text(text) => Some(text),
            Self::Number(_) => None,
        }
    }

    #[inline(always)]
    pub fn unsigned(self) -> Option<u64> {
        match self {
            Self::Number(Value::U64(number)) => Some(number),
            _ => None,
        }
    }
}

impl<'a> Values<'a> {
    pub const NONE: Self = Self(&[]);

    /// # Safety
    /// `bytes` must be a copy of whole entries.
    #[inline(always)]
    pub unsafe fn from_bytes(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// Returns the encoded entries, whose size is a whole number of words.
    #[inline(always)]
    pub fn as_bytes(self) -> &'a [u8] {
        self.0
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// Yields the fields whose keys were given at run time.
    pub fn keyed(self) -> impl Iterator<Item = (CleanStr<'a>, Value<'a>)> + Clone {
        self.zip(self.skip(1)).filter_map(|pair| match pair {
            ((Role::Key, key), (Role::KeyedField, value)) => Some((key.text()?, value.value())),
            _ => None,
        })
    }

    /// Reads the next entry as a text. Returns an empty string if it is anything else.
    #[inline(always)]
    pub fn next_text(&mut self) -> &'a str {
        let header = self
            .word()
            .filter(|header| (header >> 8) as u8 == ValueType::Text as u8);
        let text = header.and_then(|header| self.text_after(header));
        text.map_or("", CleanStr::as_str)
    }

    /// Reads the text that follows `header`, which must be the header of a text entry.
    #[inline(always)]
    fn text_after(&mut self, header: u64) -> Option<CleanStr<'a>> {
        let length = (header >> 32) as usize;
        let (padded, rest) = self.0.split_at_checked(whole_words(length))?;
        self.0 = rest;
        // SAFETY: `add_text` gave the header the length of what one writer appended.
        Some(unsafe { CleanStr::from_written(padded.get(..length)?) })
    }

    #[inline(always)]
    fn word(&mut self) -> Option<u64> {
        let (word, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(u64::from_le_bytes(*word))
    }
}

impl<'a> Iterator for Values<'a> {
    type Item = (Role, Stored<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let header = self.word()?;
        let stored = match ValueType::from_byte((header >> 8) as u8)? {
            ValueType::U64 => Stored::Number(Value::U64(self.word()?)),
            ValueType::I64 => Stored::Number(Value::I64(self.word()? as i64)),
            ValueType::F64 => Stored::Number(Value::F64(f64::from_bits(self.word()?))),
            ValueType::Bool => Stored::Number(Value::Bool(self.word()? != 0)),
            ValueType::Text => Stored::Text(self.text_after(header)?),
        };
        Some((Role::from_byte(header as u8)?, stored))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_come_back_in_order_whatever_their_length() {
        let texts: Vec<_> = (0..20)
            .map(|length| "é".repeat(length / 2) + &"x".repeat(length % 2))
            .collect();
        let mut given = vec![
            (Role::Payload, Value::I64(-1)),
            (Role::Field, Value::F64(0.5)),
            (Role::KeyedField, Value::Bool(true)),
        ];
        for text in &texts {
            given.extend([
                (Role::Name, Value::Str(text)),
                (Role::Flow, Value::U64(u64::MAX)),
            ]);
        }
        let mut buffer = ValueBuffer::default();
        for (role, value) in &given {
            buffer.add(*role, *value);
        }
        let read: Vec<_> = buffer
            .values()
            .map(|(role, stored)| (role, stored.value()))
            .collect();
        assert_eq!(read, given);
        assert_eq!(buffer.values().as_bytes().len() % WORD, 0);
    }
}
