//! Parses the `TrackEvent` of a packet in one pass.

use crate::model::{End, Fields};
use gpu_annotate_trace::Value;
use gpu_annotate_trace::format::{CUT, EventType, UNFINISHED, event};
use gpu_annotate_trace::wire::{
    Malformed, Message, bytes_tag, fixed_tag, take_content, take_message, take_varint, varint_tag,
};

#[derive(Default)]
pub struct TrackEvent<'a> {
    pub kind: Option<EventType>,
    /// The uuid of the event's track, or `None` for the sequence's default track.
    pub track: Option<u64>,
    pub label: Option<u64>,
    pub domain: Option<u64>,
    /// The event's own name, if that was formatted or made at run time.
    pub name: Option<&'a [u8]>,
    /// The value, if the event is a counter's sample.
    pub value: Option<f64>,
    /// The id of its last arrow. A launch and its work have one, which tells the launch's id.
    pub arrow: Option<u64>,
    pub fields: Fields<'a>,
}

impl<'a> TrackEvent<'a> {
    #[inline(always)]
    pub fn parse(Message(mut bytes): Message<'a>) -> Result<Self, Malformed> {
        const TYPE: u64 = varint_tag(event::TYPE);
        const TRACK: u64 = varint_tag(event::TRACK);
        const NAME_ID: u64 = varint_tag(event::NAME_ID);
        const LOCATION_ID: u64 = varint_tag(event::LOCATION_ID);
        const CATEGORY_ID: u64 = varint_tag(event::CATEGORY_ID);
        const NAME: u64 = bytes_tag(event::NAME);
        const ARGUMENT: u64 = bytes_tag(event::ARGUMENT);
        const INTEGER: u64 = varint_tag(event::INTEGER);
        const FLOW: u64 = fixed_tag(event::FLOW);
        const FLOAT: u64 = fixed_tag(event::FLOAT);

        let mut parsed = Self::default();
        let rest = &mut bytes;
        while !rest.is_empty() {
            let from_here = *rest;
            match take_varint(rest)? {
                TYPE => parsed.kind = event_type(take_varint(rest)?),
                TRACK => parsed.track = Some(take_varint(rest)?),
                NAME_ID | LOCATION_ID => parsed.label = Some(take_varint(rest)?),
                CATEGORY_ID => parsed.domain = Some(take_varint(rest)?),
                INTEGER => parsed.value = Some(take_varint(rest)? as i64 as f64),
                NAME => parsed.name = Some(take_message(rest)?.0),
                other => {
                    if other == ARGUMENT && parsed.fields.is_empty() {
                        parsed.fields = Fields::new(from_here);
                    } else if other == FLOW {
                        parsed.arrow = rest.first_chunk().copied().map(u64::from_le_bytes);
                    } else if other == FLOAT {
                        parsed.value = rest.first_chunk().copied().map(f64::from_le_bytes);
                    }
                    take_content(other, rest)?;
                }
            }
        }
        Ok(parsed)
    }

    /// How the range ended, if this event is a range's end.
    #[inline]
    pub fn end(&self) -> End {
        if self.fields.is_empty() {
            return End::Whole;
        }
        match self.fields.get(UNFINISHED) {
            None => End::Whole,
            Some(Value::Str(CUT)) => End::Cut,
            Some(_) => End::Unfinished,
        }
    }
}

#[inline(always)]
fn event_type(number: u64) -> Option<EventType> {
    use EventType::{Begin, Counter, End, Instant};
    [Begin, End, Instant, Counter]
        .into_iter()
        .find(|kind| *kind as u64 == number)
}
