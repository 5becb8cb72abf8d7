//! The value of a field or a payload.

use super::wire::{Content, Message};
use gpu_annotate_trace::format::argument;
use std::borrow::Cow;
use std::fmt;

pub enum Argument<'a> {
    Flag(bool),
    Unsigned(u64),
    Signed(i64),
    Float(f64),
    Text(Cow<'a, str>),
}

impl<'a> Argument<'a> {
    pub fn decode(encoded: Message<'a>) -> Option<Self> {
        encoded.fields().find_map(Self::from_field)
    }

    fn from_field(field: (u32, Content<'a>)) -> Option<Self> {
        Some(match field {
            (argument::BOOL, Content::Number(bits)) => Self::Flag(bits != 0),
            (argument::UNSIGNED, Content::Number(bits)) => Self::Unsigned(bits),
            (argument::SIGNED, Content::Number(bits)) => Self::Signed(bits as i64),
            (argument::FLOAT, Content::Number(bits)) => Self::Float(f64::from_bits(bits)),
            (argument::TEXT, Content::Bytes(text)) => Self::Text(String::from_utf8_lossy(text)),
            _ => return None,
        })
    }

    /// Text counts if it spells a number, as that of `%tokens` does.
    pub fn to_number(&self) -> Option<f64> {
        let number = match self {
            Self::Flag(flag) => u8::from(*flag).into(),
            Self::Unsigned(integer) => *integer as f64,
            Self::Signed(integer) => *integer as f64,
            Self::Float(float) => *float,
            Self::Text(text) => text.parse().ok()?,
        };
        number.is_finite().then_some(number)
    }
}

impl fmt::Display for Argument<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag(flag) => flag.fmt(f),
            Self::Unsigned(integer) => integer.fmt(f),
            Self::Signed(integer) => integer.fmt(f),
            Self::Float(float) => float.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}
