//! An event's fields, as a list of keys and values for NVTX's structured payloads.

use gpu_annotate_core::events::evaluated::Evaluated;
use gpu_annotate_sys::nvtx::FieldType;
use gpu_annotate_types::value::Value;
use smallvec::SmallVec;
use std::ffi::CStr;

pub type Field<'a> = (&'a CStr, Value<'a>);
/// An event's fields. Up to 16 need no allocation.
pub type Fields<'a> = SmallVec<[Field<'a>; 16]>;

#[inline]
pub fn type_of(value: &Value<'_>) -> FieldType {
    match value {
        Value::U64(_) => FieldType::U64,
        Value::I64(_) => FieldType::I64,
        Value::F64(_) => FieldType::F64,
        Value::Bool(_) => FieldType::Bool,
        Value::Str(_) => FieldType::Text,
    }
}

/// Adds the event's `payload` and `stream` as fields, since an NVTX event has only one payload
/// slot. If a field already has that key, the new key gets an underscore in front.
pub fn add_payload_and_stream<'a>(fields: &mut Fields<'a>, event: &Evaluated<'a>) {
    let mut add = |key, alias, value| {
        let is_taken = fields.iter().any(|(other, _)| *other == key);
        fields.push((if is_taken { alias } else { key }, value));
    };
    if let Some(payload) = event.payload {
        add(c"payload", c"_payload", payload);
    }
    if let Some(stream) = event.stream {
        add(c"stream", c"_stream", Value::U64(stream));
    }
}
