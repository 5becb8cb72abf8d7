//! The packets that are nothing but an event. Each kind has a function of its own, which the compiler
//! frees of the others' branches.

use super::Process;
use crate::file::event::{Event, event_type};
use crate::file::usual::Step;
use crate::file::wire::{Malformed, Message};
use gpu_annotate_trace::format::EventType;

impl Process<'_> {
    #[inline(always)]
    pub fn step(&mut self, step: &Step<'_>) -> Result<(), Malformed> {
        self.enter_thread(step.sequence);
        let time = self.thread.advance_clock(step.nanoseconds);
        match event_type(step.kind) {
            Some(EventType::End) if step.fields.0.is_empty() => {
                self.facts.notice_time(time);
                self.thread.pop(time);
                Ok(())
            }
            Some(EventType::Begin) => self.labelled::<true>(time, step.fields),
            Some(EventType::Instant) => self.labelled::<false>(time, step.fields),
            kind => self.unlabelled(time, kind, step.fields),
        }
    }

    /// A begin or an instant.
    #[inline(never)]
    fn labelled<const IS_BEGIN: bool>(
        &mut self,
        time: u64,
        fields: Message<'_>,
    ) -> Result<(), Malformed> {
        let kind = if IS_BEGIN {
            EventType::Begin
        } else {
            EventType::Instant
        };
        let Some(event) = Event::parse_labelled(kind, fields) else {
            return self.unusual(time, Some(kind), fields);
        };
        self.event(time, &event, None);
        Ok(())
    }

    #[inline(never)]
    fn unlabelled(
        &mut self,
        time: u64,
        kind: Option<EventType>,
        fields: Message<'_>,
    ) -> Result<(), Malformed> {
        let Some(event) = kind.and_then(|kind| Event::parse_unlabelled(kind, fields)) else {
            return self.unusual(time, kind, fields);
        };
        self.event(time, &event, None);
        Ok(())
    }

    #[inline(never)]
    fn unusual(
        &mut self,
        time: u64,
        kind: Option<EventType>,
        fields: Message<'_>,
    ) -> Result<(), Malformed> {
        let mut event = Event::parse(fields)?;
        event.kind = kind;
        self.event(time, &event, None);
        Ok(())
    }
}
