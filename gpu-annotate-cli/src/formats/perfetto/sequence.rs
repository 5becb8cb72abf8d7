//! The state of one sequence of packets: its thread, its clock and its interned strings.

use super::track_event::TrackEvent;
use super::tracks::Track;
use crate::model::{Annotation, Consumer, End, Event, Fields, Label, Thread};
use foldhash::HashMap;
use gpu_annotate_trace::format::{argument, entry, event, extra, interned, thread};
use gpu_annotate_trace::wire::{Message, Wire};
use gpu_annotate_trace::{ApiCall, Expects, Value, write_argument};
use std::rc::Rc;
use std::sync::Arc;

/// What the launches with one interned name have in common.
pub struct LaunchLabel {
    pub expects: Expects,
    pub kernel: String,
}

pub struct Sequence {
    pub thread: Arc<Thread>,
    /// The time that the next step counts from.
    clock: u64,
    /// The time of the last event that was emitted in order. No later one may be earlier.
    latest: u64,
    /// How many pushes are open.
    depth: usize,
    domains: HashMap<u64, String>,
    /// The interned labels by name id. They lack their domains, which each event names itself.
    names: HashMap<u64, Label>,
    /// The complete labels, by name id and domain id. An id of 0 stands for none.
    labels: HashMap<(u64, u64), &'static Label>,
    launch_labels: HashMap<u64, Rc<LaunchLabel>>,
    argument_keys: HashMap<u64, String>,
    argument_texts: HashMap<u64, String>,
    /// The result of the last [`resolve_fields`](Self::resolve_fields).
    resolved: Vec<u8>,
    /// The default track, if the sequence holds a device's slices instead of a thread's events.
    pub device_track: Option<Track>,
    /// The API call that has begun and has not been emitted yet, and the id of its interned name.
    pub open_call: Option<(u64, ApiCall<'static>)>,
}

impl Sequence {
    pub fn new(thread_id: u64, clock: u64) -> Self {
        let thread = Thread {
            id: thread_id,
            ..Thread::default()
        };
        Self {
            thread: Arc::new(thread),
            clock,
            latest: 0,
            depth: 0,
            domains: HashMap::default(),
            names: HashMap::default(),
            labels: HashMap::default(),
            launch_labels: HashMap::default(),
            argument_keys: HashMap::default(),
            argument_texts: HashMap::default(),
            resolved: Vec::new(),
            device_track: None,
            open_call: None,
        }
    }

    pub fn describe_thread(&mut self, description: Message<'_>, id_offset: u64) {
        let tid = description
            .number(thread::TID)
            .unwrap_or(0)
            .saturating_sub(id_offset);
        let name = description.text(thread::NAME);
        self.thread = Arc::new(Thread::new(self.thread.id, tid, name.as_deref()));
    }

    pub fn intern(&mut self, tables: Message<'_>, more: Message<'_>) {
        let entries = |table| {
            let id = |found: Message<'_>| found.number(entry::ID).unwrap_or(0);
            let entries = tables.messages(table);
            entries.map(move |found| (id(found), found.string(entry::TEXT)))
        };
        self.domains.extend(entries(interned::CATEGORY));
        self.argument_keys.extend(entries(interned::ARGUMENT_NAME));
        self.argument_texts.extend(entries(interned::ARGUMENT_TEXT));
        for (id, mut name) in entries(interned::NAME) {
            let mut all = [Expects::One, Expects::OneOrMore, Expects::Any].into_iter();
            if let Some(expects) = all.find(|it| more.number(extra::EXPECTS) == Some(*it as u64)) {
                let kernel = more.string(extra::KERNEL);
                self.launch_labels
                    .insert(id, LaunchLabel { expects, kernel }.into());
                continue;
            }
            let full_name_at = more.number(extra::FULL_NAME_AT);
            if let Some(full_name) = full_name_at.and_then(|at| name.get(at as usize..)) {
                name = full_name.into();
            }
            let label = Label {
                // Version 1 had no flag for unnamed labels.
                is_unnamed: name.is_empty() || more.flag(extra::IS_UNNAMED),
                is_polled: more.flag(extra::IS_POLLED),
                origin: more.string(extra::ORIGIN),
                name,
                ..Label::default()
            };
            if self.names.insert(id, label).is_some() {
                self.labels.clear();
            }
        }
    }

    #[inline]
    pub fn annotation<'a>(&mut self, event: &TrackEvent<'a>) -> Annotation<'a> {
        let ids = (event.label.unwrap_or(0), event.domain.unwrap_or(0));
        let known = self.labels.get(&ids).copied();
        Annotation {
            label: known.unwrap_or_else(|| self.make_label(ids)),
            name: event.name,
            fields: event.fields,
        }
    }

    /// The interned name with this id, or an empty one if there is none.
    pub fn name(&self, id: u64) -> &str {
        self.names.get(&id).map_or("", |label| &label.name)
    }

    pub fn launch_label(&self, name_id: u64) -> Option<Rc<LaunchLabel>> {
        self.launch_labels.get(&name_id).cloned()
    }

    /// Copies an event's arguments with their interned keys and values spelled out, for
    /// [`resolved_fields`](Self::resolved_fields) to return.
    pub fn resolve_fields(&mut self, fields: Fields<'_>) {
        self.resolved.clear();
        for found in Message(fields.encoded()).messages(event::ARGUMENT) {
            let key = found.number(argument::NAME_ID);
            let key = key.and_then(|id| self.argument_keys.get(&id));
            let text = || self.argument_texts.get(&found.number(argument::TEXT_ID)?);
            match key.and_then(|key| Some((key, text()?))) {
                Some((key, text)) => write_argument(&mut self.resolved, key, Value::Str(text)),
                None => self
                    .resolved
                    .message(event::ARGUMENT, |out| out.put(found.0)),
            }
        }
    }

    pub fn resolved_fields(&self) -> Fields<'_> {
        Fields::new(&self.resolved)
    }

    /// Emits the open API call, if there is one, at the time of its begin.
    pub fn emit_open_call(&mut self, to: &mut dyn Consumer) {
        if let Some((name_id, call)) = self.open_call.take() {
            self.latest = self.latest.max(call.begin);
            let name = self.name(name_id);
            to.event(
                &self.thread,
                self.latest,
                &Event::Call(ApiCall { name, ..call }),
            );
        }
    }

    /// Emits the open API call, if there is one, as a call that had not returned at `time`.
    pub fn abandon_open_call(&mut self, time: u64, to: &mut dyn Consumer) {
        if let Some((_, call)) = &mut self.open_call {
            (call.end, call.is_unfinished) = (time.max(call.begin), true);
        }
        self.emit_open_call(to);
    }

    /// Starts a run of slices on a device's track. The step clock starts again at `clock`.
    pub fn enter_device_track(&mut self, track: Track, clock: u64) {
        (self.device_track, self.clock) = (Some(track), clock);
    }

    #[cold]
    fn make_label(&mut self, (name, domain): (u64, u64)) -> &'static Label {
        let mut label = self.names.get(&name).cloned().unwrap_or(Label {
            is_unnamed: true,
            ..Label::default()
        });
        label.domain = self.domains.get(&domain).cloned().unwrap_or_default();
        self.labels.entry((name, domain)).or_insert(label.intern())
    }

    /// Adds a step to the sequence's clock, and returns the wall-clock time.
    #[inline]
    pub fn advance_clock(&mut self, step: u64) -> u64 {
        self.clock = self.clock.wrapping_add(step);
        self.clock
    }

    /// Emits an event that is ordered among the thread's pushes and pops.
    #[inline]
    pub fn emit(&mut self, time: u64, event: &Event<'_>, to: &mut dyn Consumer) {
        self.latest = self.latest.max(time);
        to.event(&self.thread, self.latest, event);
    }

    #[inline]
    pub fn push(&mut self, time: u64, annotation: Annotation<'_>, to: &mut dyn Consumer) {
        self.depth += 1;
        self.emit(time, &Event::Push(annotation), to);
    }

    /// Emits a pop, unless nothing is open. A forked child pops what its parent pushed.
    #[inline]
    pub fn pop(
        &mut self,
        time: u64,
        beneath: usize,
        end: End,
        fields: Fields<'_>,
        to: &mut dyn Consumer,
    ) {
        if self.depth > 0 {
            self.depth -= 1;
            let beneath = beneath.min(self.depth);
            self.emit(
                time,
                &Event::Pop {
                    beneath,
                    end,
                    fields,
                },
                to,
            );
        }
    }

    /// The time of the thread's last event, if it has had one and no push is open.
    pub fn outside_ranges_since(&self) -> Option<u64> {
        let latest = self
            .open_call
            .map_or(self.latest, |(_, call)| call.begin.max(self.latest));
        (self.depth == 0 && latest > 0).then_some(latest)
    }

    pub fn end(mut self, time: u64, to: &mut dyn Consumer) {
        self.abandon_open_call(time, to);
        while self.depth > 0 {
            self.pop(time, 0, End::Unfinished, Fields::default(), to);
        }
        self.emit(time, &Event::ThreadEnd, to);
    }
}
