//! The fast NVTX receiver, for a label whose handles never change. The tool's functions and the
//! event's constant attributes are looked up once. Events with fields or a stream fall back to the
//! general receiver.

use super::receiver::{EventKind, GeneralReceiver, scalar};
use gpu_annotate_core::backends::receiver::Receiver;
use gpu_annotate_core::events::evaluated::{Evaluated, color_of};
use gpu_annotate_core::events::values::{Role, Stored, Values};
use gpu_annotate_core::hint::cold_path;
use gpu_annotate_core::thread::ThreadState;
use gpu_annotate_sys::nvtx::{Attributes, EventCalls, Message, Payload};
use gpu_annotate_types::value::Value;

struct PreparedReceiver<C> {
    /// The attributes of an event that has no run-time values.
    constant_event: Attributes<'static>,
    calls: C,
    general: &'static GeneralReceiver,
}

/// Returns a fast receiver for the label of `general`. Returns `None` if the label has fields, if its
/// domain may be destroyed, or if the tool lacks one of the calls.
pub fn receiver(general: &'static GeneralReceiver) -> Option<&'static dyn Receiver> {
    let (tool, label) = (general.tool, general.label);
    if !label.domain.is_permanent() || !label.constants.fields.is_empty() {
        return None;
    }
    let domain = general.domain();
    Some(if domain.is_default() {
        PreparedReceiver::leak(general, tool.plain_calls()?)
    } else {
        PreparedReceiver::leak(general, tool.domain_calls(domain)?)
    })
}

impl<C: EventCalls> PreparedReceiver<C> {
    fn leak(general: &'static GeneralReceiver, calls: C) -> &'static dyn Receiver {
        let constants = general.label.constants;
        let message = general.message(None);
        let color = constants.color.to_argb().unwrap_or(0);
        let category = general.category(constants.category);
        Box::leak(Box::new(Self {
            constant_event: Attributes::new(message, color, category, Payload::None),
            calls,
            general,
        }))
    }

    #[inline(always)]
    fn send(&self, kind: EventKind, thread: &ThreadState, values: Values<'_>) -> u64 {
        if thread.stream.get().is_some() {
            // Without this hint, the usual path spends two more instructions on moving registers.
            cold_path();
            self.send_generally(thread, values, kind)
        } else if values.is_empty() {
            self.call(kind, &self.constant_event)
        } else {
            self.send_with_values(thread, values, kind)
        }
    }

    #[inline(never)]
    fn send_with_values(&self, thread: &ThreadState, values: Values<'_>, kind: EventKind) -> u64 {
        let mut event = self.constant_event;
        for (role, stored) in values {
            match (role, stored) {
                (Role::Name, Stored::Text(name)) => {
                    event.set_message(Message::Narrow(name.as_c_str()))
                }
                (Role::Payload, Stored::Number(number)) => {
                    self.general.note_payload();
                    event.set_payload(scalar(Some(number)));
                }
                (Role::Color, _) => event.set_color(color_of(stored).to_argb().unwrap_or(0)),
                (Role::Level | Role::Link, _) => {}
                _ => return self.send_generally(thread, values, kind),
            }
        }
        self.call(kind, &event)
    }

    #[inline(never)]
    fn send_generally(&self, thread: &ThreadState, values: Values<'_>, kind: EventKind) -> u64 {
        let event = Evaluated::new(self.general.label, thread, values);
        self.general.send(kind, &event)
    }

    #[inline(always)]
    fn call(&self, kind: EventKind, event: &Attributes<'_>) -> u64 {
        match kind {
            EventKind::Mark => self.calls.mark(event),
            EventKind::Push => self.calls.push(event),
            EventKind::Start => return self.calls.start(event),
        }
        0
    }
}

impl<C: EventCalls> Receiver for PreparedReceiver<C> {
    fn mark(&self, thread: &ThreadState, values: Values<'_>) {
        self.send(EventKind::Mark, thread, values);
    }

    fn push(&self, thread: &ThreadState, values: Values<'_>) {
        self.send(EventKind::Push, thread, values);
    }

    fn pop(&self, _: &ThreadState) {
        self.calls.pop();
    }

    fn start(&self, thread: &ThreadState, values: Values<'_>) -> u64 {
        self.send(EventKind::Start, thread, values)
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
