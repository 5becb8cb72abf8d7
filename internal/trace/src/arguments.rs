//! Reads the arguments that [`write_argument`](crate::write_argument) has encoded.

use crate::event::Value;
use crate::format::{argument, event};
use crate::wire::{Content, Message};

/// The keys and values among the encoded fields of an event, in their order.
pub fn read_arguments(encoded: &[u8]) -> impl Iterator<Item = (&str, Value<'_>)> {
    let arguments = Message(encoded).messages(event::ARGUMENT);
    arguments
        .filter_map(|found| Some((text(found.message(argument::NAME)?.0), read_value(found.0)?)))
}

/// The encoded value of the last argument with this key. Equal values have equal bytes.
#[inline]
pub fn find_argument<'a>(encoded: &'a [u8], key: &str) -> Option<&'a [u8]> {
    // A key is written before its value.
    let with_key = |mut found: Message<'a>| {
        (found.take_next(argument::NAME)?.0 == key.as_bytes()).then_some(found.0)
    };
    let arguments = Message(encoded).messages(event::ARGUMENT);
    arguments.filter_map(with_key).last()
}

/// Decodes a value that [`find_argument`] has found.
pub fn read_value(encoded: &[u8]) -> Option<Value<'_>> {
    Message(encoded).fields().find_map(|field| match field {
        (argument::BOOL, Content::Number(bits)) => Some(Value::Bool(bits != 0)),
        (argument::UNSIGNED, Content::Number(bits)) => Some(Value::U64(bits)),
        (argument::SIGNED, Content::Number(bits)) => Some(Value::I64(bits as i64)),
        (argument::FLOAT, Content::Number(bits)) => Some(Value::F64(f64::from_bits(bits))),
        (argument::TEXT, Content::Bytes(bytes)) => Some(Value::Str(text(bytes))),
        _ => None,
    })
}

/// Text in a trace is UTF-8 unless the file is damaged.
fn text(bytes: &[u8]) -> &str {
    std::str::from_utf8(bytes).unwrap_or("\u{fffd}")
}
