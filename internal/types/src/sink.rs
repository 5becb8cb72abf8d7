//! What the program's own back end implements, and what it is given.

use super::allocation::Allocation;
use super::color::Color;
use super::level::Level;
use super::stream::Change;
use super::value;
use core::fmt;

/// Receives annotations, on the thread that makes them. Every method has an empty default.
///
/// A sink's own annotations are ignored. If it panics, the program goes on.
///
/// ```
/// use gpu_annotate::sink::{Annotation, Sink};
/// use std::sync::atomic::{AtomicUsize, Ordering};
///
/// struct Open(AtomicUsize);
///
/// impl Sink for Open {
///     fn push(&self, _: &Annotation<'_>) {
///         self.0.fetch_add(1, Ordering::Relaxed);
///     }
///     fn pop(&self) {
///         self.0.fetch_sub(1, Ordering::Relaxed);
///     }
/// }
/// gpu_annotate::sink::install(Open(AtomicUsize::new(0))).unwrap();
/// ```
#[allow(unused_variables)]
pub trait Sink: Send + Sync + 'static {
    /// An instant.
    fn mark(&self, mark: &Annotation<'_>) {}
    /// A range opens on this thread.
    fn push(&self, range: &Annotation<'_>) {}
    /// This thread's latest open `push` ends.
    fn pop(&self) {}
    /// A start/end range opens. No other has its `id`.
    fn start(&self, id: u64, range: &Annotation<'_>) {}
    /// That range ends, perhaps on another thread.
    fn end(&self, id: u64) {}
    /// The fields that `record!` gave a range, just before its `end`, or with no `id` its `pop`. Each
    /// key comes once, and replaces a field that the range began with.
    fn late_fields(&self, id: Option<u64>, fields: &[(&str, Value<'_>)]) {}
    /// A counter has a new value.
    fn counter(&self, sample: &Sample<'_>) {}
    /// A stream is created, named, entered, left or destroyed.
    fn stream(&self, change: Change, stream: &StreamInfo<'_>) {}
    /// An allocation is created or destroyed.
    fn allocation(&self, change: Change, allocation: &Allocation) {}
    /// The program called `gpu_annotate::flush`.
    fn flush(&self) {}
}

/// Why a sink was refused.
///
/// ```
/// # struct Quiet;
/// # impl gpu_annotate::sink::Sink for Quiet {}
/// if let Err(error) = gpu_annotate::sink::install(Quiet) {
///     panic!("{error}");
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InstallError {
    /// There is one already.
    AlreadyInstalled,
    /// The back ends were fixed by an earlier annotation or call.
    TooLate,
}

impl fmt::Display for InstallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::AlreadyInstalled => "a sink is already installed; let one sink forward to several",
            Self::TooLate => {
                "a sink must be installed before the first annotation, in a `main` that has no `#[range]`"
            }
        })
    }
}

impl core::error::Error for InstallError {}

/// A mark or the start of a range.
///
/// ```
/// fn title(range: &gpu_annotate::sink::Annotation<'_>) -> String {
///     format!("{}/{}", range.domain, range.name)
/// }
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Annotation<'a> {
    /// The name, formatted.
    pub name: &'a str,
    /// The name before formatting, such as `"request {id}"`; or the name, if it has no format string.
    /// A program's macros have a fixed set of these, so they suit the labels of metrics.
    pub template: &'a str,
    /// The domain; `""` for the default one.
    pub domain: &'a str,
    /// The colour, or [`Color::NONE`].
    pub color: Color,
    /// The category: [`Value::Str`] or [`Value::U64`].
    pub category: Option<Value<'a>>,
    /// The payload.
    pub payload: Option<Value<'a>>,
    /// The fields, in the order given.
    pub fields: &'a [(&'a str, Value<'a>)],
    /// The level.
    pub level: Level,
    /// The id of its stream.
    pub stream: Option<u64>,
    /// The file and line of a macro.
    pub location: Option<(&'a str, u32)>,
}

/// A counter's new value.
///
/// ```
/// fn line(sample: &gpu_annotate::sink::Sample<'_>) -> String {
///     format!("{} = {} {}", sample.name, sample.value, sample.unit)
/// }
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Sample<'a> {
    /// The counter's name.
    pub name: &'a str,
    /// The domain; `""` for the default one.
    pub domain: &'a str,
    /// The unit, or `""`.
    pub unit: &'a str,
    /// The value.
    pub value: Value<'a>,
}

/// A stream in the registry.
///
/// ```
/// fn title(stream: &gpu_annotate::sink::StreamInfo<'_>) -> String {
///     stream.name.map_or(format!("stream {}", stream.id), String::from)
/// }
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct StreamInfo<'a> {
    /// Its id.
    pub id: u64,
    /// The vendor's handle.
    pub handle: usize,
    /// Its name, once it has one.
    pub name: Option<&'a str>,
}

/// A payload, a field or a counter's sample.
///
/// ```
/// use gpu_annotate::sink::Value;
/// assert_eq!(Value::Str("f16").to_string(), "f16");
/// ```
// Unlike `value::Value` it may gain variants, so no other crate can match on all of them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// An unsigned integer.
    U64(u64),
    /// A signed integer.
    I64(i64),
    /// A float.
    F64(f64),
    /// A bool.
    Bool(bool),
    /// Text. Only fields hold it.
    Str(&'a str),
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::U64(value) => value.fmt(f),
            Self::I64(value) => value.fmt(f),
            Self::F64(value) => value.fmt(f),
            Self::Bool(value) => value.fmt(f),
            Self::Str(value) => value.fmt(f),
        }
    }
}

#[doc(hidden)]
pub fn value(value: value::Value<'_>) -> Value<'_> {
    match value {
        value::Value::U64(number) => Value::U64(number),
        value::Value::I64(number) => Value::I64(number),
        value::Value::F64(number) => Value::F64(number),
        value::Value::Bool(flag) => Value::Bool(flag),
        value::Value::Str(text) => Value::Str(text),
    }
}

/// One without options. Other crates can set its fields, but cannot write it out.
#[doc(hidden)]
pub fn annotation<'a>(name: &'a str, domain: &'a str) -> Annotation<'a> {
    Annotation {
        name,
        template: name,
        domain,
        color: Color::NONE,
        category: None,
        payload: None,
        fields: &[],
        level: Level::Info,
        stream: None,
        location: None,
    }
}

#[doc(hidden)]
pub fn sample<'a>(name: &'a str, domain: &'a str, unit: &'a str, value: Value<'a>) -> Sample<'a> {
    Sample {
        name,
        domain,
        unit,
        value,
    }
}

#[doc(hidden)]
pub fn stream_info(id: u64, handle: usize, name: Option<&str>) -> StreamInfo<'_> {
    StreamInfo { id, handle, name }
}
