//! Truncation of fields and units to the sizes that Nsight Systems accepts.
//!
//! nsys aborts the program if the strings of a schema or a counter exceed 64 KiB. It may also drop
//! a push whose name and fields exceed that size together, and the pop then closes the wrong range.

use super::fields::{Field, Fields};
use gpu_annotate_core::text::{CleanStr, CleanString, Cut};
use gpu_annotate_types::value::Value;

/// Maximum number of fields on one event.
const MAX_FIELDS: usize = 64;
/// Maximum size in bytes of a field's key or a counter's unit.
pub const MAX_KEY_BYTES: usize = 200;
/// Maximum total size in bytes of an event's name and string values.
const MAX_TEXT_BYTES: usize = 60_000;

/// Returns whether an event is within all limits, so that it can be sent unchanged.
pub fn fits(name: CleanStr<'_>, fields: &[Field<'_>]) -> bool {
    fields.len() <= MAX_FIELDS
        && fields
            .iter()
            .all(|(key, _)| key.count_bytes() <= MAX_KEY_BYTES)
        && string_bytes(name, fields, usize::MAX) <= MAX_TEXT_BYTES
}

/// Returns the total size of the name and the string values, with each capped at `longest` bytes.
fn string_bytes(name: CleanStr<'_>, fields: &[Field<'_>], longest: usize) -> usize {
    let mut bytes = name.as_str().len().min(longest);
    for (_, value) in fields {
        if let Value::Str(text) = value {
            bytes += text.len().min(longest);
        }
    }
    bytes
}

/// A copy of an event's name and fields that is within the limits. Truncated strings end in `…`.
pub struct TruncatedEvent {
    name: Option<CleanString>,
    fields: Vec<(CleanString, TruncatedValue)>,
}

enum TruncatedValue {
    Number(Value<'static>),
    Text(CleanString),
}

/// Truncates an event to the limits. Surplus fields are replaced by one that counts them.
#[cold]
pub fn truncate(name: CleanStr<'_>, fields: &[Field<'_>]) -> TruncatedEvent {
    let (kept, left_out) = fields.split_at(fields.len().min(MAX_FIELDS));
    // Binary search for the largest cap at which the strings fit. Short ones then stay whole.
    let mut longest = 0;
    for bit in (0..16).rev() {
        if string_bytes(name, kept, longest | 1 << bit) <= MAX_TEXT_BYTES {
            longest |= 1 << bit;
        }
    }

    let shortened = |text: &str, bytes| CleanString::new(format_args!("{}", Cut(text, bytes)));
    let mut fields = Vec::new();
    for (key, value) in kept {
        let value = match *value {
            Value::U64(number) => TruncatedValue::Number(Value::U64(number)),
            Value::I64(number) => TruncatedValue::Number(Value::I64(number)),
            Value::F64(number) => TruncatedValue::Number(Value::F64(number)),
            Value::Bool(flag) => TruncatedValue::Number(Value::Bool(flag)),
            Value::Str(text) => TruncatedValue::Text(shortened(text, longest)),
        };
        fields.push((shortened(&key.to_string_lossy(), MAX_KEY_BYTES), value));
    }
    if !left_out.is_empty() {
        let count = TruncatedValue::Number(Value::U64(left_out.len() as u64));
        fields.push((CleanString::of("fields left out"), count));
    }
    let name = name.as_str();
    TruncatedEvent {
        name: (name.len() > longest).then(|| shortened(name, longest)),
        fields,
    }
}

impl TruncatedEvent {
    /// Returns the truncated name, or `None` if the name needed no truncation.
    pub fn name(&self) -> Option<CleanStr<'_>> {
        self.name.as_ref().map(CleanString::get)
    }

    pub fn fields(&self) -> Fields<'_> {
        let mut fields = Fields::new();
        for (key, value) in &self.fields {
            let value = match value {
                TruncatedValue::Number(number) => *number,
                TruncatedValue::Text(text) => Value::Str(text.get().as_str()),
            };
            fields.push((key.get().as_c_str(), value));
        }
        fields
    }
}
