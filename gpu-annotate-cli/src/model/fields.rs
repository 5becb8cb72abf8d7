//! An event's fields and payload. They stay encoded until someone asks, since most never are.

use gpu_annotate_trace::{Value, find_argument, read_arguments, read_value};
use serde::{Serialize, Serializer};

/// Arguments, as an event in a trace has them. Of those with one key, the last counts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    /// Whatever else of an event's is among these bytes is skipped.
    pub fn new(encoded: &'a [u8]) -> Self {
        Self(encoded)
    }

    pub fn encoded(self) -> &'a [u8] {
        self.0
    }

    pub fn is_empty(self) -> bool {
        self.encoded().is_empty()
    }

    /// In their order, so a key may come again with a later value.
    pub fn iter(self) -> impl Iterator<Item = (&'a str, Value<'a>)> {
        read_arguments(self.0)
    }

    /// In the order in which they were first given, each with its last value.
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

    /// Bytes that are the same for two events only if their values of this key are.
    pub fn encoded_value(self, key: &str) -> Option<&'a [u8]> {
        find_argument(self.0, key)
    }

    pub fn get(self, key: &str) -> Option<Value<'a>> {
        read_value(self.encoded_value(key)?)
    }

    /// Text counts if it spells a number, as that of `%tokens` does.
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

/// Fields as a report has them.
#[derive(Clone)]
pub struct FieldList(Vec<(String, serde_json::Value)>);

impl FieldList {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// As text, without the flow, which only ties ranges together.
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
