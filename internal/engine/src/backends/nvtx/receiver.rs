//! The general NVTX receiver, which can send any event of a label to any tool.

use super::fields::{self, Fields};
use super::handles::{self, NamedCategory};
use super::limits;
use super::schemas::RecentShapes;
use gpu_annotate_core::backends::receiver::Receiver;
use gpu_annotate_core::events::evaluated::Evaluated;
use gpu_annotate_core::events::values::Values;
use gpu_annotate_core::labels::cached::Cached;
use gpu_annotate_core::labels::label::Label;
use gpu_annotate_core::sync::slot::Slot;
use gpu_annotate_core::text::CleanStr;
use gpu_annotate_core::thread::ThreadState;
use gpu_annotate_sys::nvtx::{Attributes, Blob, Domain, Message, Payload, Tool};
use gpu_annotate_types::value::Value;
use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The name of the mark that carries a range's late fields. The command's nsys reader looks for it.
const LATE_FIELDS_MARK: &CStr = c"gpu-annotate: late fields";
/// The field in which that mark names its start/end range. Without this field, the mark belongs to the
/// thread's innermost push/pop range of the same domain.
const RANGE_ID_KEY: &CStr = c"gpu-annotate: range";

/// Sends one label's events. It takes no lock if an event has the same category and field types as
/// the label's earlier ones.
pub struct GeneralReceiver {
    pub tool: Tool,
    pub label: &'static Label,
    integer_counter: Cached,
    float_counter: Cached,
    latest_category: Slot<NamedCategory>,
    shapes: RecentShapes,
    has_begun_with_payload: AtomicBool,
}

/// The kinds of event that carry attributes.
#[derive(Clone, Copy)]
pub enum EventKind {
    Mark,
    Push,
    Start,
}

impl GeneralReceiver {
    pub fn new(tool: Tool, label: &'static Label) -> Self {
        Self {
            tool,
            label,
            integer_counter: Cached::default(),
            float_counter: Cached::default(),
            latest_category: Slot::empty(),
            shapes: RecentShapes::new(),
            has_begun_with_payload: AtomicBool::new(false),
        }
    }

    #[inline]
    pub fn domain(&self) -> Domain {
        handles::domain(self.tool, self.label.domain)
    }

    /// Returns the event's name: the formatted one if there is one, or else the label's registered
    /// string.
    #[inline]
    pub fn message<'a>(&self, formatted_name: Option<CleanStr<'a>>) -> Message<'a> {
        if let Some(name) = formatted_name {
            return Message::Narrow(name.as_c_str());
        }
        match handles::registered_name(self.tool, self.label) {
            Some(text) => Message::Registered(text),
            None => Message::Narrow(self.label.text.as_c_str()),
        }
    }

    /// Returns the id of a numeric or named category, or 0 if there is none.
    #[inline]
    pub fn category(&self, category: Option<Value<'_>>) -> u32 {
        match category {
            Some(Value::U64(id)) => id as u32,
            Some(Value::Str(name)) => self.named_category(name),
            _ => 0,
        }
    }

    #[inline(never)]
    fn named_category(&self, name: &str) -> u32 {
        let category = match self.latest_category.get() {
            Some(latest) if latest.is_named(name) => latest,
            _ => {
                let category = NamedCategory::of(self.label.domain, name);
                self.latest_category.set(category);
                category
            }
        };
        category.id(self.tool, self.label.domain)
    }

    /// Sends an event. Returns the new range's id for a start, and 0 otherwise.
    #[inline(never)]
    pub fn send(&self, kind: EventKind, event: &Evaluated<'_>) -> u64 {
        let is_structured = event.has_fields || event.stream.is_some();
        if !is_structured || !self.tool.has_schemas() {
            return self.send_as(kind, event, event.formatted_name, scalar(event.payload));
        }
        let mut fields = Fields::new();
        for (key, value) in event.fields() {
            fields.push((key.as_c_str(), value));
        }
        if limits::fits(event.name(), &fields) {
            return self.send_with_fields(kind, event, event.formatted_name, &mut fields);
        }
        let truncated = limits::truncate(event.name(), &fields);
        let name = truncated.name().or(event.formatted_name);
        self.send_with_fields(kind, event, name, &mut truncated.fields())
    }

    fn send_with_fields<'a>(
        &self,
        kind: EventKind,
        event: &Evaluated<'a>,
        name: Option<CleanStr<'_>>,
        fields: &mut Fields<'a>,
    ) -> u64 {
        fields::add_payload_and_stream(fields, event);
        let shape = self.shapes.get(self.label.domain, fields);
        shape.with_blobs(self.tool, self.domain(), fields, |blobs| {
            let payload = blobs.map_or(scalar(event.payload), Payload::Blobs);
            self.send_as(kind, event, name, payload)
        })
    }

    /// Notes that a range of this label has begun with a payload. See [`Self::close_with`].
    #[inline]
    pub fn note_payload(&self) {
        // Storing only once keeps the cache line shared between threads.
        if !self.has_begun_with_payload.load(Relaxed) {
            self.has_begun_with_payload.store(true, Relaxed);
        }
    }

    /// Ends a range with the fields that `record!` gave it. `id` is `None` for a push/pop range.
    /// Returns `false` if the tool could not end it that way, so that it is still open.
    ///
    /// nsys has no such call for start/end ranges, and discards a pop's payload if the push had one.
    /// In those cases the fields also go out on a mark, which the command joins to the range.
    fn close_with(&self, id: Option<u64>, late: Values<'_>) -> bool {
        let (tool, domain) = (self.tool, self.domain());
        let keyed = late.keyed().map(|(key, value)| (key.as_c_str(), value));
        let truncated = limits::truncate(CleanStr::EMPTY, &keyed.collect::<Fields<'_>>());
        let fields = truncated.fields();
        let can_close = match id {
            Some(_) => tool.can_end_with(),
            None => tool.can_pop_with(),
        };
        if !can_close || self.has_begun_with_payload.load(Relaxed) {
            let mut fields = fields.clone();
            fields.extend(id.map(|id| (RANGE_ID_KEY, Value::U64(id))));
            self.with_blobs(&fields, |blobs| {
                let name = Message::Narrow(LATE_FIELDS_MARK);
                tool.mark(domain, &Attributes::new(name, 0, 0, Payload::Blobs(blobs)));
            });
        }
        let close = |blobs: &[Blob<'_>]| match id {
            Some(id) => tool.end_with(domain, id, blobs),
            None => tool.pop_with(domain, blobs),
        };
        can_close && self.with_blobs(&fields, close).is_some()
    }

    /// Calls `send` with the fields as blobs. Returns `None` if the tool refuses their schema.
    fn with_blobs<R>(&self, fields: &Fields<'_>, send: impl FnOnce(&[Blob<'_>]) -> R) -> Option<R> {
        let shape = self.shapes.get(self.label.domain, fields);
        shape.with_blobs(self.tool, self.domain(), fields, |blobs| blobs.map(send))
    }

    fn send_as(
        &self,
        kind: EventKind,
        event: &Evaluated<'_>,
        name: Option<CleanStr<'_>>,
        payload: Payload<'_>,
    ) -> u64 {
        if !matches!((kind, payload), (EventKind::Mark, _) | (_, Payload::None)) {
            self.note_payload();
        }
        let color = event.color.to_argb().unwrap_or(0);
        let category = self.category(event.category);
        let event = Attributes::new(self.message(name), color, category, payload);
        match kind {
            EventKind::Mark => self.tool.mark(self.domain(), &event),
            EventKind::Push => self.tool.push(self.domain(), &event),
            EventKind::Start => return self.tool.start(self.domain(), &event),
        }
        0
    }
}

/// Converts a number or a bool to NVTX's scalar payload.
#[inline]
pub fn scalar(payload: Option<Value<'_>>) -> Payload<'static> {
    match payload {
        Some(Value::U64(number)) => Payload::U64(number),
        Some(Value::I64(number)) => Payload::I64(number),
        Some(Value::F64(number)) => Payload::F64(number),
        Some(Value::Bool(flag)) => Payload::U64(flag.into()),
        Some(Value::Str(_)) | None => Payload::None,
    }
}

impl Receiver for GeneralReceiver {
    fn mark(&self, thread: &ThreadState, values: Values<'_>) {
        self.send(EventKind::Mark, &Evaluated::new(self.label, thread, values));
    }

    fn push(&self, thread: &ThreadState, values: Values<'_>) {
        self.send(EventKind::Push, &Evaluated::new(self.label, thread, values));
    }

    fn pop(&self, _: &ThreadState) {
        self.tool.pop(self.domain());
    }

    fn start(&self, thread: &ThreadState, values: Values<'_>) -> u64 {
        self.send(
            EventKind::Start,
            &Evaluated::new(self.label, thread, values),
        )
    }

    fn end(&self, _: &ThreadState, id: u64) {
        self.tool.end(self.domain(), id);
    }

    fn pop_with(&self, thread: &ThreadState, late: Values<'_>) {
        if !self.close_with(None, late) {
            self.pop(thread);
        }
    }

    fn end_with(&self, thread: &ThreadState, id: u64, late: Values<'_>) {
        if !self.close_with(Some(id), late) {
            self.end(thread, id);
        }
    }

    /// Sends a counter's sample. nsys reinterprets the bits of a sample of the wrong type, so
    /// integers and floats go to separate counters.
    fn sample(&self, _: &ThreadState, &value: &Value<'static>) {
        let (tool, domain) = (self.tool, self.domain());
        let counter = |cache, is_float| handles::counter(tool, domain, self.label, cache, is_float);
        match value.as_integer() {
            Ok(integer) => {
                if let id @ 1.. = counter(&self.integer_counter, false) {
                    tool.sample_i64(domain, id, integer);
                }
            }
            Err(float) => {
                if let id @ 1.. = counter(&self.float_counter, true) {
                    tool.sample_f64(domain, id, float);
                }
            }
        }
    }
}
