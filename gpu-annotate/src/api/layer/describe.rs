//! Converts the spans and events of `tracing` into annotations.

extern crate std;

use crate::engine::{Args, EventBuilder, foreign};
use core::fmt::{self, Write};
use core::panic::AssertUnwindSafe;
use gpu_annotate_types::argument;
use gpu_annotate_types::foreign::ForeignSite;
use gpu_annotate_types::level::Level;
use std::string::String;
use tracing_core::field::{Field, Visit};
use tracing_core::span::{Attributes, Record};
use tracing_core::{Event, Metadata};

pub fn site(domain: &'static str, metadata: &'static Metadata<'static>) -> ForeignSite<'static> {
    ForeignSite {
        domain,
        name: metadata.name(),
        level: match *metadata.level() {
            tracing_core::Level::TRACE => Level::Trace,
            tracing_core::Level::DEBUG => Level::Debug,
            _ => Level::Info,
        },
        module: metadata.module_path().unwrap_or(metadata.target()),
        target: metadata.target(),
        file: metadata.file().unwrap_or_default(),
        line: metadata.line().unwrap_or(0),
    }
}

/// Builds the annotation for a new span, or returns `None` if the filter hides the span.
pub fn span(
    domain: &'static str,
    name_field: Option<&str>,
    attributes: &Attributes<'_>,
    links: [Option<u64>; 2],
) -> Option<EventBuilder> {
    let site = site(domain, attributes.metadata());
    // `profiling::function_scope!` names all spans alike, and puts the function in the message.
    let name_field = match site.name {
        "function_scope" => Some("message"),
        _ => name_field,
    };
    let name = name_field.and_then(|field| text_of(field, attributes));
    let renamed = name.as_deref().map(|name| ForeignSite { name, ..site });
    foreign::evaluate(&site, renamed.as_ref(), &mut |args| {
        for link in links.into_iter().flatten() {
            args.link(link);
        }
        attributes.record(&mut Fields::of(Source::Span, args));
        add_origin(attributes.metadata(), &site, args);
    })
}

/// Adds the fields that `Span::record` set after the span was created.
pub fn values(values: &Record<'_>, args: &mut Args) {
    values.record(&mut Fields::of(Source::Span, args));
}

/// Builds the annotation for an event, or returns `None` if the filter hides the event.
pub fn event(domain: &'static str, event: &Event<'_>) -> Option<EventBuilder> {
    let metadata = event.metadata();
    let site = site(domain, metadata);
    let log = LogRecord::of(event);
    let refined = log.as_ref().map(|log| log.site(site));
    let source = if log.is_some() {
        Source::Log
    } else {
        Source::Event
    };
    foreign::evaluate(&site, refined.as_ref(), &mut |args| {
        event.record(&mut Fields::of(source, args));
        add_origin(metadata, &refined.unwrap_or(site), args);
    })
}

fn add_origin(metadata: &Metadata<'_>, site: &ForeignSite<'_>, args: &mut Args) {
    let mut add = |key: &str, value: &str| match metadata.fields().field(key) {
        None => args.field(key, value),
        // The user has a field of this name, so ours gets a prefix.
        Some(_) => args.field(&std::format!("_{key}"), value),
    };
    add("level", metadata.level().as_str());
    add("target", site.target);
    if site.module != site.target {
        add("module", site.module);
    }
}

/// Returns the span's field `key` as text, or `None` if it is missing or empty.
fn text_of(key: &str, attributes: &Attributes<'_>) -> Option<String> {
    attributes.fields().field(key)?;
    let mut wanted = OneField {
        key,
        text: String::new(),
    };
    let read = AssertUnwindSafe(|| attributes.record(&mut wanted));
    std::panic::catch_unwind(read).ok()?;
    Some(wanted.text).filter(|text| !text.is_empty())
}

struct OneField<'a> {
    key: &'a str,
    text: String,
}

impl Visit for OneField<'_> {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        if field.name() == self.key && write!(self.text, "{value:?}").is_err() {
            self.text.clear();
        }
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.record_debug(field, &format_args!("{value}"));
    }
}

/// The origin of a record from the `log` crate. `LogTracer` sends all records through a few call
/// sites of its own, and passes the real origin as fields.
#[derive(Default)]
struct LogRecord {
    name: String,
    target: String,
    module: Option<String>,
    file: String,
    line: u32,
}

impl LogRecord {
    fn of(event: &Event<'_>) -> Option<Self> {
        if event.metadata().name() != "log event" {
            return None;
        }
        let mut record = Self::default();
        event.record(&mut record);
        // This is the form of the names that `tracing` gives its own events.
        record.name = std::format!("event {}:{}", record.file, record.line);
        Some(record)
    }

    fn site(&self, tracer_site: ForeignSite<'static>) -> ForeignSite<'_> {
        ForeignSite {
            name: &self.name,
            module: self.module.as_ref().unwrap_or(&self.target),
            target: &self.target,
            file: &self.file,
            line: self.line,
            ..tracer_site
        }
    }
}

impl Visit for LogRecord {
    fn record_debug(&mut self, _: &Field, _: &dyn fmt::Debug) {}

    fn record_str(&mut self, field: &Field, value: &str) {
        match field.name() {
            "log.target" => self.target = value.into(),
            "log.module_path" => self.module = Some(value.into()),
            "log.file" => self.file = value.into(),
            _ => {}
        }
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        if field.name() == "log.line" {
            self.line = value.try_into().unwrap_or(0);
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Span,
    Event,
    Log,
}

/// A visitor that turns `tracing` fields into ours, and an event's message into the mark's name.
struct Fields<'a> {
    source: Source,
    args: &'a mut Args,
}

impl<'a> Fields<'a> {
    fn of(source: Source, args: &'a mut Args) -> Self {
        Self { source, args }
    }

    fn add<K>(&mut self, field: &Field, value: &(impl argument::Field<K> + ?Sized)) {
        let is_origin_field = self.source == Source::Log && field.name().starts_with("log.");
        if !is_origin_field {
            self.args.field(field.name(), value);
        }
    }
}

impl Visit for Fields<'_> {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        if self.source != Source::Span && field.name() == "message" {
            self.args.name(format_args!("{value:?}"));
        } else {
            self.add(field, &format_args!("{value:?}"));
        }
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.record_debug(field, &format_args!("{value}"));
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.add(field, &value);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.add(field, &value);
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.add(field, &value);
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        self.add(field, &value);
    }
}
