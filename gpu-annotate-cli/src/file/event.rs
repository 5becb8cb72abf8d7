//! An event, read in one pass.

use super::argument::Argument;
use super::wire::{
    Content, Malformed, Message, bytes_tag, fixed_tag, take_content, take_field, take_fixed_of,
    take_message_of, take_number_of, take_uuid_of, take_varint, varint_tag,
};
use gpu_annotate_trace::format::{EventType, argument, event};
use std::borrow::Cow;

/// A `TrackEvent`. Functions that are not inlined take a copy, so that it can stay in registers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Event<'a> {
    pub kind: Option<EventType>,
    /// `None` for the thread's own.
    pub track: Option<u64>,
    pub label: Option<u64>,
    pub domain: Option<u64>,
    /// A name that was formatted or made at run time.
    pub name: Option<&'a [u8]>,
    /// That of a counter's sample.
    pub value: Option<f64>,
    from_first_argument: Message<'a>,
}

impl<'a> Event<'a> {
    #[inline(never)]
    pub fn parse(fields: Message<'a>) -> Result<Self, Malformed> {
        const TYPE: u64 = varint_tag(event::TYPE);
        const TRACK: u64 = varint_tag(event::TRACK);
        const NAME_ID: u64 = varint_tag(event::NAME_ID);
        const LOCATION_ID: u64 = varint_tag(event::LOCATION_ID);
        const CATEGORY_ID: u64 = varint_tag(event::CATEGORY_ID);
        const NAME: u64 = bytes_tag(event::NAME);
        const ARGUMENT: u64 = bytes_tag(event::ARGUMENT);
        const INTEGER: u64 = varint_tag(event::INTEGER);
        const FLOAT: u64 = fixed_tag(event::FLOAT);

        let mut parsed = Self::default();
        let mut bytes = fields.0;
        let rest = &mut bytes;
        while !rest.is_empty() {
            let from_here = Message(rest);
            let tag = take_varint(rest)?;
            match (tag, take_content(tag, rest)?) {
                (TYPE, Content::Number(kind)) => parsed.kind = event_type(kind),
                (TRACK, Content::Number(uuid)) => parsed.track = Some(uuid),
                (NAME_ID | LOCATION_ID, Content::Number(id)) => parsed.label = Some(id),
                (CATEGORY_ID, Content::Number(id)) => parsed.domain = Some(id),
                (INTEGER, Content::Number(bits)) => parsed.value = Some(bits as i64 as f64),
                (FLOAT, Content::Number(bits)) => parsed.value = Some(f64::from_bits(bits)),
                (NAME, Content::Bytes(name)) => parsed.name = Some(name),
                (ARGUMENT, _) if !parsed.has_arguments() => parsed.from_first_argument = from_here,
                _ => {}
            }
        }
        Ok(parsed)
    }

    /// A begin or an instant whose type has been taken, if its fields have the recorder's order.
    #[inline(always)]
    pub fn parse_labelled(kind: EventType, Message(mut bytes): Message<'a>) -> Option<Self> {
        let rest = &mut bytes;
        let domain = take_number_of(event::CATEGORY_ID, rest);
        let location = take_number_of(event::LOCATION_ID, rest);
        let from_literals = skip_arguments(rest);
        let (label, name) = match take_number_of(event::NAME_ID, rest) {
            Some(id) => (Some(id), None),
            None => (location, take_message_of(event::NAME, rest)),
        };
        let from_values = skip_arguments(rest);
        while take_fixed_of(event::FLOW, rest).is_some() {}
        let track = take_uuid_of(event::TRACK, rest);
        rest.is_empty().then_some(Self {
            kind: Some(kind),
            track,
            label,
            domain,
            name: name.map(|name| name.0),
            value: None,
            from_first_argument: from_literals.or(from_values).unwrap_or_default(),
        })
    }

    /// The same for an end on a track, or a sample.
    #[inline(always)]
    pub fn parse_unlabelled(kind: EventType, Message(mut bytes): Message<'a>) -> Option<Self> {
        let rest = &mut bytes;
        let track = take_uuid_of(event::TRACK, rest)?;
        let value = match take_number_of(event::INTEGER, rest) {
            Some(bits) => Some(bits as i64 as f64),
            None => take_fixed_of(event::FLOAT, rest).map(f64::from_bits),
        };
        rest.is_empty().then_some(Self {
            kind: Some(kind),
            track: Some(track),
            value,
            ..Self::default()
        })
    }

    #[inline(always)]
    pub fn has_arguments(&self) -> bool {
        !self.from_first_argument.0.is_empty()
    }

    pub fn argument_names(&self) -> impl Iterator<Item = Cow<'a, str>> + use<'a> {
        let arguments = self.from_first_argument.messages(event::ARGUMENT);
        arguments.filter_map(|found| found.text(argument::NAME))
    }

    pub fn argument(&self, name: &str) -> Option<Argument<'a>> {
        Argument::decode(self.encoded_argument(name)?)
    }

    /// The argument of this name as a number.
    #[inline(always)]
    pub fn amount(&self, name: &str) -> Option<f64> {
        let encoded = self.encoded_argument(name)?;
        match encoded.only_number(argument::UNSIGNED) {
            Some(integer) => Some(integer as f64),
            None => Argument::decode(encoded)?.to_number(),
        }
    }

    /// What follows the name in the argument that has this one.
    #[inline(always)]
    pub fn encoded_argument(&self, name: &str) -> Option<Message<'a>> {
        find_argument(self.from_first_argument, name)
    }

    /// It ends a range that its thread or process left open.
    #[inline(always)]
    pub fn is_unfinished(&self) -> bool {
        self.has_arguments() && self.encoded_argument("unfinished").is_some()
    }
}

/// Gives the bytes from the first on, if there are any.
#[inline(always)]
fn skip_arguments<'a>(bytes: &mut &'a [u8]) -> Option<Message<'a>> {
    let from_first = Message(bytes);
    take_message_of(event::ARGUMENT, bytes)?;
    while take_message_of(event::ARGUMENT, bytes).is_some() {}
    Some(from_first)
}

/// The recorder writes an argument's name first.
#[inline(never)]
fn find_argument<'a>(mut fields: Message<'a>, name: &str) -> Option<Message<'a>> {
    let rest = &mut fields.0;
    loop {
        if let Some(mut found) = take_message_of(event::ARGUMENT, rest) {
            let key = take_message_of(argument::NAME, &mut found.0);
            if key.is_some_and(|key| key.0 == name.as_bytes()) {
                return Some(found);
            }
        } else {
            take_field(rest).ok()?;
        }
    }
}

#[inline(always)]
pub fn event_type(number: u64) -> Option<EventType> {
    use EventType::{Begin, Counter, End, Instant};
    [Begin, End, Instant, Counter]
        .into_iter()
        .find(|kind| *kind as u64 == number)
}
