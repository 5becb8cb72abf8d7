//! Keeping fields and units within what Nsight Systems can take.
//!
//! It aborts the program at a schema or a counter whose texts pass 64 KiB. It may drop an event whose
//! name and fields pass that together, and the pop then closes the wrong range.

use super::fields::{Field, Fields};
use gpu_annotate_core::events::text::{CleanStr, CleanString, Cut};
use gpu_annotate_types::value::Value;

const FIELDS: usize = 64;
/// The most bytes of a field's key, and of a counter's unit.
pub const WORD: usize = 200;
/// The most bytes of one event's name and strings together.
const STRINGS: usize = 60_000;

pub fn allow(name: CleanStr<'_>, fields: &[Field<'_>]) -> bool {
    fields.len() <= FIELDS
        && fields.iter().all(|(key, _)| key.count_bytes() <= WORD)
        && string_bytes(name, fields, usize::MAX) <= STRINGS
}

/// The size of the name and the strings, if none has more than `longest`.
fn string_bytes(name: CleanStr<'_>, fields: &[Field<'_>], longest: usize) -> usize {
    let mut bytes = name.as_str().len().min(longest);
    for (_, value) in fields {
        if let Value::Str(text) = value {
            bytes += text.len().min(longest);
        }
    }
    bytes
}

/// A copy of an event's texts that is cut visibly.
pub struct CutEvent {
    name: Option<CleanString>,
    fields: Vec<(CleanString, CutValue)>,
}

enum CutValue {
    Number(Value<'static>),
    Text(CleanString),
}

#[cold]
pub fn cut(name: CleanStr<'_>, fields: &[Field<'_>]) -> CutEvent {
    let (kept, left_out) = fields.split_at(fields.len().min(FIELDS));
    // Short strings stay whole, and the long ones share what is left.
    let mut longest = 0;
    for bit in (0..16).rev() {
        if string_bytes(name, kept, longest | 1 << bit) <= STRINGS {
            longest |= 1 << bit;
        }
    }

    let shortened = |text: &str, bytes| CleanString::new(format_args!("{}", Cut(text, bytes)));
    let mut fields = Vec::new();
    for (key, value) in kept {
        let value = match *value {
            Value::U64(number) => CutValue::Number(Value::U64(number)),
            Value::I64(number) => CutValue::Number(Value::I64(number)),
            Value::F64(number) => CutValue::Number(Value::F64(number)),
            Value::Bool(flag) => CutValue::Number(Value::Bool(flag)),
            Value::Str(text) => CutValue::Text(shortened(text, longest)),
        };
        fields.push((shortened(&key.to_string_lossy(), WORD), value));
    }
    if !left_out.is_empty() {
        let count = CutValue::Number(Value::U64(left_out.len() as u64));
        fields.push((CleanString::of("fields left out"), count));
    }
    let name = name.as_str();
    CutEvent {
        name: (name.len() > longest).then(|| shortened(name, longest)),
        fields,
    }
}

impl CutEvent {
    /// `None` if the name is whole.
    pub fn name(&self) -> Option<CleanStr<'_>> {
        self.name.as_ref().map(CleanString::get)
    }

    pub fn fields(&self) -> Fields<'_> {
        let mut fields = Fields::new();
        for (key, value) in &self.fields {
            let value = match value {
                CutValue::Number(number) => *number,
                CutValue::Text(text) => Value::Str(text.get().as_str()),
            };
            fields.push((key.get().as_c_str(), value));
        }
        fields
    }
}
