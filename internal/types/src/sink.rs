//! The trait for a program's own back end, and the types that its methods receive.

use super::allocation::Allocation;
use super::color::Color;
use super::level::Level;
use super::stream::Change;
use super::value;
use core::fmt;

/// A custom back end, called on the thread that annotates. Every method does nothing by default.
///
/// Annotations made inside a sink are ignored. If a sink panics, the program continues.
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
    /// Called for each mark.
    fn mark(&self, mark: &Annotation<'_>) {}
    /// Called when a push/pop range opens on this thread.
    fn push(&self, range: &Annotation<'_>) {}
    /// Called when this thread's innermost push/pop range ends.
    fn pop(&self) {}
    /// Called when a start/end range opens. Its `id` is unique in the process.
    fn start(&self, id: u64, range: &Annotation<'_>) {}
    /// Called when the start/end range `id` ends, possibly on another thread.
    fn end(&self, id: u64) {}
    /// Called with the fields from `record!` just before a range's `end`, or its `pop` if `id` is
    /// `None`. Each key appears once, and replaces an initial field of the same name.
    fn late_fields(&self, id: Option<u64>, fields: &[(&str, Value<'_>)]) {}
    /// Called for each new value of a counter.
    fn counter(&self, sample: &Sample<'_>) {}
    /// Called when a stream is created, named, entered, left or destroyed.
    fn stream(&self, change: Change, stream: &StreamInfo<'_>) {}
    /// Called when an allocation starts or stops being tracked.
    fn allocation(&self, change: Change, allocation: &Allocation) {}
    /// Called when the program calls `gpu_annotate::flush`.
    fn flush(&self) {}
}

/// The error returned when a sink cannot be installed.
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
    /// The process already has a sink.
    AlreadyInstalled,
    /// An earlier annotation or API call has already fixed the set of back ends.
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

/// A mark or the start of a range, as a [`Sink`] receives it.
///
/// ```
/// fn title(range: &gpu_annotate::sink::Annotation<'_>) -> String {
///     format!("{}/{}", range.domain, range.name)
/// }
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Annotation<'a> {
    /// The annotation's name, with any format arguments filled in.
    pub name: &'a str,
    /// The name before formatting, such as `"request {id}"`, or the name itself if it is not
    /// formatted. A program's macros have a fixed set of templates, so they suit metric labels.
    pub template: &'a str,
    /// The annotation's domain, or `""` for the default domain.
    pub domain: &'a str,
    /// The annotation's colour, or [`Color::NONE`] if it has none.
    pub color: Color,
    /// The annotation's category, as a [`Value::Str`] or a [`Value::U64`].
    pub category: Option<Value<'a>>,
    /// The value of the option `payload`.
    pub payload: Option<Value<'a>>,
    /// The annotation's fields as keys and values, in the order in which they were written.
    pub fields: &'a [(&'a str, Value<'a>)],
    /// The annotation's level of detail.
    pub level: Level,
    /// The id of the CUDA or HIP stream that the annotation belongs to.
    pub stream: Option<u64>,
    /// The source file and line of the macro that made the annotation.
    pub location: Option<(&'a str, u32)>,
}

/// A new value of a counter, as a [`Sink`] receives it.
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
    /// The counter's domain, or `""` for the default domain.
    pub domain: &'a str,
    /// The counter's unit, or `""` if it has none.
    pub unit: &'a str,
    /// The counter's new value.
    pub value: Value<'a>,
}

/// A registered CUDA or HIP stream, as a [`Sink`] receives it.
///
/// ```
/// fn title(stream: &gpu_annotate::sink::StreamInfo<'_>) -> String {
///     stream.name.map_or(format!("stream {}", stream.id), String::from)
/// }
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct StreamInfo<'a> {
    /// The stream's id, which is never reused.
    pub id: u64,
    /// The vendor's handle of the stream.
    pub handle: usize,
    /// The name that the program has given the stream, if any.
    pub name: Option<&'a str>,
}

/// The value of a payload, a field, a category or a counter.
///
/// ```
/// use gpu_annotate::sink::Value;
/// assert_eq!(Value::Str("f16").to_string(), "f16");
/// ```
// Unlike `value::Value`, this public type may gain variants, so it is non-exhaustive.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// An unsigned integer.
    U64(u64),
    /// A signed integer.
    I64(i64),
    /// A floating-point number.
    F64(f64),
    /// A boolean.
    Bool(bool),
    /// A string. Only fields and categories can be strings.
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

/// Creates an annotation with no options. Other crates cannot construct a non-exhaustive struct.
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
