//! An event's fields and payload. They stay encoded until someone asks, since most never are.

use gpu_annotate_trace::{Value, find_argument, read_arguments, read_value};
use serde::{Serialize, Serializer};

/// An event's encoded fields. If a key occurs twice, its last value counts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    /// Wraps encoded fields. Other parts of the event among these bytes are skipped.
    pub fn new(encoded: &'a [u8]) -> Self {
        Self(encoded)
    }

    pub fn encoded(self) -> &'a [u8] {
        self.0
    }

    pub fn is_empty(self) -> bool {
        self.encoded().is_empty()
    }

    /// All keys and values in order. A key may occur again with a later value.
    pub fn iter(self) -> impl Iterator<Item = (&'a str, Value<'a>)> {
        read_arguments(self.0)
    }

    /// Decodes the fields. Each key keeps the position of its first occurrence and its last value.
    pub fn to_list(self) -> FieldList {
        let mut list: Vec<(String, _)> = Vec::new();
        for (key, value) in self.iter() {
            let value = match value {
                Value::Bool(flag) => flag.into(),
                Value::U64(integer) => integer.into(),
                Value::I64(integer) => integer.into(),
                Value::F64(float) if float.is_finite() => float.into(),
                other => other.to_string().into(),
            };
            match list.iter_mut().find(|field| field.0 == key) {
                Some(field) => field.1 = value,
                None => list.push((key.into(), value)),
            }
        }
        FieldList(list)
    }

    /// The encoded value of a key, for comparing values without decoding them.
    pub fn encoded_value(self, key: &str) -> Option<&'a [u8]> {
        find_argument(self.0, key)
    }

    pub fn get(self, key: &str) -> Option<Value<'a>> {
        read_value(self.encoded_value(key)?)
    }

    /// A field's value as a number. Text that spells a number counts, since `%tokens` records text.
    pub fn number(self, key: &str) -> Option<f64> {
        let number = match self.get(key)? {
            Value::Bool(flag) => u8::from(flag).into(),
            Value::U64(integer) => integer as f64,
            Value::I64(integer) => integer as f64,
            Value::F64(float) => float,
            Value::Str(text) => text.parse().ok()?,
        };
        number.is_finite().then_some(number)
    }

    /// The option `flow`. Its key has an underscore where a field has taken the plain one.
    pub fn flow(self) -> Option<u64> {
        match self.get("_flow").or_else(|| self.get("flow"))? {
            Value::U64(flow) => Some(flow),
            Value::I64(flow) => Some(flow as u64),
            Value::Str(digits) => digits.parse().ok(),
            _ => None,
        }
    }
}

/// Decoded fields, for a report.
#[derive(Clone)]
pub struct FieldList(Vec<(String, serde_json::Value)>);

impl FieldList {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A title followed by the fields. `flow` is left out, since it only links ranges.
    pub fn after(&self, title: &str) -> String {
        let shown = self.0.iter().filter(|(key, _)| key != "flow");
        let fields = shown.map(|(key, value)| format!(" {key}={value}"));
        let text = format!("{title} {}", String::from_iter(fields));
        text.trim_end().into()
    }
}

impl Serialize for FieldList {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}
