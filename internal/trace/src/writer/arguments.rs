//! Encodes fields and options as the arguments of an event.

use crate::event::{End, Value};
use crate::format::{CUT, UNFINISHED, argument, event};
use crate::wire::{Encoded, Wire};

/// Adds one argument of an event.
#[inline(always)]
pub fn write_argument(out: &mut impl Wire, key: &str, value: Value<'_>) {
    let length_at = out.open_message(event::ARGUMENT);
    out.text(argument::NAME, key);
    write_value(out, value);
    out.close_message(length_at);
}

#[inline(always)]
fn write_value(out: &mut impl Wire, value: Value<'_>) {
    match value {
        Value::Bool(flag) => out.number(argument::BOOL, flag.into()),
        // Perfetto would show such a number as negative.
        Value::U64(number) if number > i64::MAX as u64 => out.text(argument::TEXT, &digits(number)),
        Value::U64(number) => out.number(argument::UNSIGNED, number),
        Value::I64(number) => out.number(argument::SIGNED, number as u64),
        Value::F64(number) => out.fixed(argument::FLOAT, number.to_bits()),
        Value::Str(text) => out.text(argument::TEXT, text),
    }
}

#[cold]
fn digits(number: u64) -> String {
    number.to_string()
}

/// The encoded arguments of a range's end.
#[derive(Default)]
pub struct EndFields(pub(super) Vec<u8>);

impl EndFields {
    /// Encodes the fields that a range got while it was open.
    pub fn new<'a>(fields: impl Iterator<Item = (&'a str, Value<'a>)>) -> Self {
        let mut out = Vec::with_capacity(64);
        for (key, value) in fields {
            let key = if key == UNFINISHED {
                "_unfinished"
            } else {
                key
            };
            write_argument(&mut out, key, value);
        }
        Self(out)
    }

    /// Adds the argument that says how the range ended, unless it ended as the program meant it to.
    pub fn ending(mut self, end: End) -> Self {
        match end {
            End::Whole => {}
            End::Cut => write_argument(&mut self.0, UNFINISHED, Value::Str(CUT)),
            End::Unfinished => write_argument(&mut self.0, UNFINISHED, Value::Bool(true)),
        }
        self
    }
}

/// The encoded start of an argument: its tag, room for its length, and its key.
pub struct EncodedKey(Encoded);

impl EncodedKey {
    pub fn new(key: &str) -> Self {
        let mut bytes = Vec::new();
        bytes.open_message(event::ARGUMENT);
        bytes.text(argument::NAME, key);
        Self(Encoded::new(&bytes))
    }

    #[inline(always)]
    pub fn write(&self, out: &mut impl Wire, value: Value<'_>) {
        let length_at = out.position() + 1;
        self.0.write(out);
        write_value(out, value);
        out.close_message(length_at);
    }
}

/// An option that is stored as an argument. Perfetto's slices have no colour, so the colour is one
/// too.
#[derive(Clone, Copy)]
pub enum Setting {
    Payload,
    Category,
    Color,
    Stream,
    Flow,
}

/// Each setting's key with an underscore in front. The underscore is written only if a field has
/// the plain key.
const ALIASES: [&str; 5] = ["_payload", "_category", "_color", "_stream", "_flow"];

/// A bit set of the settings whose keys are also used by fields.
#[derive(Clone, Copy, Default)]
pub struct TakenKeys(u8);

impl TakenKeys {
    #[inline]
    pub fn add(&mut self, key: &str) {
        if let Some(index) = ALIASES.iter().position(|alias| &alias[1..] == key) {
            self.0 |= 1 << index;
        }
    }

    #[inline(always)]
    pub fn write(self, out: &mut impl Wire, setting: Setting, value: Value<'_>) {
        let alias = ALIASES[setting as usize];
        // Two calls, so that each has a constant key and becomes a few stores.
        if self.0 & 1 << setting as u8 == 0 {
            write_argument(out, &alias[1..], value);
        } else {
            write_argument(out, alias, value);
        }
    }

    #[inline(always)]
    pub fn write_color(self, out: &mut impl Wire, color: u32) {
        let mut hex = [b'#'; 7];
        for (place, digit) in hex[1..].iter_mut().rev().enumerate() {
            *digit = b"0123456789abcdef"[(color >> (4 * place)) as usize % 16];
        }
        if let Ok(hex) = std::str::from_utf8(&hex) {
            self.write(out, Setting::Color, Value::Str(hex));
        }
    }
}

/// A [`Value`] that owns its text.
pub enum OwnedValue {
    Number(Value<'static>),
    Text(Box<str>),
}

impl OwnedValue {
    pub fn new(value: Value<'_>) -> Self {
        match value {
            Value::Bool(flag) => Self::Number(Value::Bool(flag)),
            Value::U64(number) => Self::Number(Value::U64(number)),
            Value::I64(number) => Self::Number(Value::I64(number)),
            Value::F64(number) => Self::Number(Value::F64(number)),
            Value::Str(text) => Self::Text(text.into()),
        }
    }

    pub fn get(&self) -> Value<'_> {
        match self {
            Self::Number(number) => *number,
            Self::Text(text) => Value::Str(text),
        }
    }
}
