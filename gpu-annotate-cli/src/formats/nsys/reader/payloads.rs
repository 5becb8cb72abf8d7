//! The payloads of NVTX events, as fields.

use gpu_annotate_trace::{Value, write_argument};
use rusqlite::Row;
use rusqlite::types::ValueRef;
use serde_json::Value as Json;
use std::ops::Range;

/// Writes the number that is in one of these columns, of which the first is `uint64Value`.
pub fn write_scalar(row: &Row<'_>, columns: Range<usize>, to: &mut Vec<u8>) {
    let value_in = |column| match row.get_ref(column).ok()? {
        // SQLite has no unsigned integers.
        ValueRef::Integer(bits) if bits >= 0 || column == columns.start => {
            Some(Value::U64(bits as u64))
        }
        ValueRef::Integer(number) => Some(Value::I64(number)),
        ValueRef::Real(number) => Some(Value::F64(number)),
        _ => None,
    };
    if let Some(value) = columns.clone().find_map(value_in) {
        write_argument(to, "payload", value);
    }
}

/// Writes the fields of a structured payload, from the column `jsonText`.
pub fn write_structured(json: &[u8], to: &mut Vec<u8>) {
    match serde_json::from_slice(json) {
        Ok(json) => write_json("payload", &json, true, to),
        Err(_) => write_argument(to, "payload", Value::Str(&String::from_utf8_lossy(json))),
    }
}

/// A payload is an object of fields, perhaps inside one that names its schema. Several
/// payloads of one event are an array.
fn write_json(key: &str, json: &Json, is_outermost: bool, to: &mut Vec<u8>) {
    match json {
        Json::Object(fields) => fields
            .iter()
            .for_each(|(key, json)| write_json(key, json, false, to)),
        Json::Array(all) if is_outermost => {
            all.iter().for_each(|json| write_json(key, json, false, to))
        }
        Json::Array(_) => write_argument(to, key, Value::Str(&json.to_string())),
        Json::String(text) => write_argument(to, key, Value::Str(text)),
        Json::Bool(flag) => write_argument(to, key, Value::Bool(*flag)),
        Json::Number(number) => {
            let integer = number
                .as_u64()
                .map(Value::U64)
                .or(number.as_i64().map(Value::I64));
            let float = Value::F64(number.as_f64().unwrap_or(f64::NAN));
            write_argument(to, key, integer.unwrap_or(float));
        }
        Json::Null => {}
    }
}
