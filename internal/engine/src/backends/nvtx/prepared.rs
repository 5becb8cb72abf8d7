//! The short way for a label whose handles last: the tool's functions and the event's attributes are
//! looked up once.

use super::receiver::{GeneralReceiver, Verb, scalar};
use gpu_annotate_core::backends::receiver::Receiver;
use gpu_annotate_core::events::evaluated::{Evaluated, color_of};
use gpu_annotate_core::events::values::{Role, Stored, Values};
use gpu_annotate_core::thread::ThreadState;
use gpu_annotate_sys::nvtx::{Attributes, DomainCalls, Message, Payload};
use gpu_annotate_types::value::Value;

pub struct PreparedReceiver {
    /// For an event that has no values.
    constant_event: Attributes<'static>,
    calls: DomainCalls,
    general: &'static GeneralReceiver,
}

impl PreparedReceiver {
    pub fn new(general: &'static GeneralReceiver) -> Option<Self> {
        let label = general.label;
        if !label.domain.is_permanent() || !label.constants.fields.is_empty() {
            return None;
        }
        let calls = general.tool.calls_in(general.domain())?;
        let message = general.message(None);
        let color = label.constants.color.to_argb().unwrap_or(0);
        let category = general.category(label.constants.category);
        Some(Self {
            constant_event: Attributes::new(message, color, category, Payload::None),
            calls,
            general,
        })
    }

    #[inline(always)]
    fn send(&self, verb: Verb, thread: &ThreadState, values: Values<'_>) -> u64 {
        if thread.stream.get().is_some() {
            self.send_generally(thread, values, verb)
        } else if values.is_empty() {
            self.call(verb, &self.constant_event)
        } else {
            self.send_with_values(thread, values, verb)
        }
    }

    #[inline(never)]
    fn send_with_values(&self, thread: &ThreadState, values: Values<'_>, verb: Verb) -> u64 {
        let mut event = self.constant_event;
        for (role, stored) in values {
            match (role, stored) {
                (Role::Name, Stored::Text(name)) => {
                    event.set_message(Message::Narrow(name.as_c_str()))
                }
                (Role::Payload, Stored::Number(number)) => event.set_payload(scalar(Some(number))),
                (Role::Color, _) => event.set_color(color_of(stored).to_argb().unwrap_or(0)),
                (Role::Level | Role::Link, _) => {}
                _ => return self.send_generally(thread, values, verb),
            }
        }
        self.call(verb, &event)
    }

    #[inline(never)]
    fn send_generally(&self, thread: &ThreadState, values: Values<'_>, verb: Verb) -> u64 {
        let event = Evaluated::new(self.general.label, thread, values);
        self.general.send(verb, &event)
    }

    #[inline(always)]
    fn call(&self, verb: Verb, event: &Attributes<'_>) -> u64 {
        match verb {
            Verb::Mark => self.calls.mark(event),
            Verb::Push => self.calls.push(event),
            Verb::Start => return self.calls.start(event),
        }
        0
    }
}

impl Receiver for PreparedReceiver {
    fn mark(&self, thread: &ThreadState, values: Values<'_>) {
        self.send(Verb::Mark, thread, values);
    }

    fn push(&self, thread: &ThreadState, values: Values<'_>) {
        self.send(Verb::Push, thread, values);
    }

    fn pop(&self, _: &ThreadState) {
        self.calls.pop();
    }

    fn start(&self, thread: &ThreadState, values: Values<'_>) -> u64 {
        self.send(Verb::Start, thread, values)
    }

    fn end(&self, _: &ThreadState, id: u64) {
        self.calls.end(id);
    }

    fn pop_with(&self, thread: &ThreadState, late: Values<'_>) {
        self.general.pop_with(thread, late);
    }

    fn end_with(&self, thread: &ThreadState, id: u64, late: Values<'_>) {
        self.general.end_with(thread, id, late);
    }

    fn sample(&self, thread: &ThreadState, value: &Value<'static>) {
        self.general.sample(thread, value);
    }
}
