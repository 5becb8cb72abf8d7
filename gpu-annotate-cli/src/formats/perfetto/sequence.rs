//! One sequence of packets: a thread, with its clock and its interned names.

use super::track_event::TrackEvent;
use crate::model::{Annotation, Consumer, End, Event, Fields, Label, Thread};
use foldhash::HashMap;
use gpu_annotate_trace::format::{entry, extra, interned, thread};
use gpu_annotate_trace::wire::Message;
use std::sync::Arc;

pub struct Sequence {
    pub thread: Arc<Thread>,
    /// The time that the next step counts from.
    clock: u64,
    /// No event that nests is earlier than the one before it.
    latest: u64,
    /// How many pushes are open.
    depth: usize,
    domains: HashMap<u64, String>,
    /// Labels without their domains, which each event names.
    names: HashMap<u64, Label>,
    /// By the ids of the name and the domain, where 0 is none.
    labels: HashMap<(u64, u64), &'static Label>,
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
        }
    }

    pub fn describe_thread(&mut self, description: Message<'_>) {
        let tid = description.number(thread::TID).unwrap_or(0);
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
        for (id, name) in entries(interned::NAME) {
            let label = Label {
                // Version 1 had no flag for it.
                is_unnamed: name.is_empty() || more.flag(extra::IS_UNNAMED),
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

    #[cold]
    fn make_label(&mut self, (name, domain): (u64, u64)) -> &'static Label {
        let mut label = self.names.get(&name).cloned().unwrap_or(Label {
            is_unnamed: true,
            ..Label::default()
        });
        label.domain = self.domains.get(&domain).cloned().unwrap_or_default();
        self.labels.entry((name, domain)).or_insert(label.intern())
    }

    /// Gives the wall-clock time.
    #[inline]
    pub fn advance_clock(&mut self, step: u64) -> u64 {
        self.clock = self.clock.wrapping_add(step);
        self.clock
    }

    /// Tells an event that has its place among the thread's pushes and pops.
    #[inline]
    pub fn tell(&mut self, time: u64, event: &Event<'_>, to: &mut dyn Consumer) {
        self.latest = self.latest.max(time);
        to.event(&self.thread, self.latest, event);
    }

    #[inline]
    pub fn push(&mut self, time: u64, annotation: Annotation<'_>, to: &mut dyn Consumer) {
        self.depth += 1;
        self.tell(time, &Event::Push(annotation), to);
    }

    /// There may be nothing to end: a forked child pops what its parent pushed.
    #[inline]
    pub fn pop(&mut self, time: u64, end: End, fields: Fields<'_>, to: &mut dyn Consumer) {
        if self.depth > 0 {
            self.depth -= 1;
            let beneath = 0;
            self.tell(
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

    /// The time of its last event, if it has had one and no push is open.
    pub fn outside_ranges_since(&self) -> Option<u64> {
        (self.depth == 0 && self.latest > 0).then_some(self.latest)
    }

    pub fn end(mut self, time: u64, to: &mut dyn Consumer) {
        while self.depth > 0 {
            self.pop(time, End::Unfinished, Fields::default(), to);
        }
        self.tell(time, &Event::ThreadEnd, to);
    }
}
