//! A label, with the constant part of its events encoded once.

use super::arguments::{EncodedKey, OwnedValue, Setting, TakenKeys, write_argument};
use super::interning::write_entry;
use super::pools::PoolId;
use super::recording::Recording;
use super::sequence::Sequence;
use crate::event::{Definition, Details, Value};
use crate::figures::RowId;
use crate::format::{EventType, event, extra, interned, packet};
use crate::wire::{Encoded, Wire};

/// The id of a label that one [`ThreadWriter`](crate::ThreadWriter) has defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LabelId(pub(super) u32);

pub struct Label {
    /// The id of its interned name and location.
    name_id: u64,
    /// The id of its interned domain, or 0 for the default domain.
    domain_id: u32,
    pub row: RowId,
    pub is_lifetime: bool,
    pub is_unnamed: bool,
    /// Whether an event with a name of its own must state this label, since a reader could not
    /// otherwise find it.
    must_be_stated: bool,
    /// The encoded begin event: its domain, location and literal fields, then its options, and last
    /// its name.
    pub template: Encoded,
    keys: Box<[EncodedKey]>,
    taken: TakenKeys,
    /// How many bytes at the end of the template encode the name.
    name_length: u8,
    /// The pool of tracks for the label's start/end ranges, once it has had one.
    pub pool: Option<PoolId>,
    /// The label's colour and category. They are boxed like `counter`, since a thread may have many
    /// labels and few have these.
    options: Option<Box<StaticOptions>>,
    pub counter: Option<Box<CounterState>>,
}

struct StaticOptions {
    color: Option<u32>,
    category: Option<OwnedValue>,
    /// How many bytes the options take in the template.
    length: usize,
}

/// The state of a counter's label.
pub enum CounterState {
    /// The counter has had no sample yet. This holds its unit.
    Unused(Box<str>),
    /// The counter's track has been described. This holds the template for its samples.
    InUse(Encoded),
}

/// The interned id of a domain on one sequence.
#[derive(Clone, Copy)]
pub struct DomainId {
    pub in_file: u64,
    pub is_new: bool,
}

impl Label {
    pub fn new(
        definition: &Definition<'_>,
        name_id: u64,
        row: RowId,
        domain: Option<DomainId>,
        sequence: &Sequence,
    ) -> Self {
        let (mut keys, mut taken) = (Vec::new(), TakenKeys::default());
        let (mut length_without_options, mut length_without_name) = (0, 0);
        let template = sequence.template(EventType::Begin, |out| {
            if let Some(domain) = domain {
                out.number(event::CATEGORY_ID, domain.in_file);
            }
            if definition.location.is_some() {
                out.number(event::LOCATION_ID, name_id);
            }
            for (key, literal) in definition.fields {
                taken.add(key);
                match literal {
                    Some(value) => write_argument(out, key, *value),
                    None => keys.push(EncodedKey::new(key)),
                }
            }
            length_without_options = out.len();
            write_options(out, taken, definition.category, definition.color);
            length_without_name = out.len();
            out.number(event::NAME_ID, name_id);
        });
        let options_length = length_without_name - length_without_options;
        let options = (options_length > 0).then(|| StaticOptions {
            color: definition.color,
            category: definition.category.map(OwnedValue::new),
            length: options_length,
        });
        let has_unit = !definition.unit.is_empty();
        let unit = has_unit.then(|| CounterState::Unused(definition.unit.into()));
        let is_only_a_domain = definition.is_unnamed && definition.origin.is_empty();
        Self {
            name_id,
            domain_id: domain.map_or(0, |domain| domain.in_file as u32),
            row,
            is_lifetime: definition.is_lifetime,
            is_unnamed: definition.is_unnamed,
            must_be_stated: definition.location.is_none() && !is_only_a_domain,
            name_length: (template.length() - length_without_name) as u8,
            template,
            keys: keys.into(),
            taken,
            pool: None,
            options: options.map(Box::new),
            counter: unit.map(Box::new),
        }
    }

    /// The field of `extra`, and its value, that an event with a name of its own needs for a reader
    /// to find its label.
    pub fn statement(&self) -> Option<(u32, u64)> {
        self.must_be_stated.then_some((extra::LABEL, self.name_id))
    }

    /// Writes the fields by which an event with this name refers to the label, and nothing else.
    pub fn write_reference(&self, out: &mut impl Wire, name: Option<&str>) {
        out.number(event::NAME_ID, self.name_id);
        if self.domain_id != 0 {
            out.number(event::CATEGORY_ID, self.domain_id.into());
        }
        if let Some(name) = name {
            out.text(event::NAME, name);
        }
    }

    /// Whether the details have only values, a payload and a formatted name, as most do. Such
    /// events take a faster path.
    #[inline(always)]
    pub fn takes_as_ordinary(&self, details: &Details<'_>) -> bool {
        let has_arrows = details.flow.is_some() || !details.links.is_empty();
        let name_is_special = details.name.is_some() && (self.is_unnamed || self.must_be_stated);
        !(changes_options(details) || details.stream.is_some() || has_arrows || name_is_special)
    }

    /// Writes a begin with the details' name, values and payload.
    #[inline(always)]
    pub fn write_ordinary(&self, out: &mut impl Wire, details: &Details<'_>) {
        self.write_named_template(out, details.name);
        self.write_values(out, self.taken, details);
    }

    /// Writes a begin with all of the details.
    #[inline(always)]
    pub fn write(&self, out: &mut impl Wire, recording: &Recording, details: &Details<'_>) {
        let mut taken = self.taken;
        if changes_options(details) {
            taken = self.write_with_other_options(out, details);
        } else {
            self.write_named_template(out, details.name);
        }
        self.write_values(out, taken, details);
        if let Some(stream) = details.stream {
            taken.write(out, Setting::Stream, Value::U64(stream.id));
        }
        if let Some(flow) = details.flow {
            taken.write(out, Setting::Flow, Value::U64(flow));
            out.fixed(event::FLOW, recording.flow_base.wrapping_add(flow));
        }
        for link in details.links {
            out.fixed(event::FLOW, recording.link_base.wrapping_add(*link));
        }
    }

    #[inline(always)]
    fn length_without_name(&self) -> usize {
        self.template.length() - usize::from(self.name_length)
    }

    #[inline(always)]
    fn write_named_template(&self, out: &mut impl Wire, name: Option<&str>) {
        match name {
            None => self.template.write(out),
            Some(name) => {
                self.template.write_prefix(out, self.length_without_name());
                out.text(event::NAME, name);
            }
        }
    }

    #[inline(always)]
    fn write_values(&self, out: &mut impl Wire, taken: TakenKeys, details: &Details<'_>) {
        for (key, value) in self.keys.iter().zip(details.values) {
            key.write(out, *value);
        }
        if let Some(payload) = details.payload {
            taken.write(out, Setting::Payload, payload);
        }
    }

    /// Writes the name, the options and the extra fields of an event whose options differ from the
    /// template's.
    #[inline(always)]
    fn write_with_other_options(&self, out: &mut impl Wire, details: &Details<'_>) -> TakenKeys {
        let own = self.options.as_deref();
        let options_length = own.map_or(0, |own| own.length);
        self.template
            .write_prefix(out, self.length_without_name() - options_length);
        match details.name {
            Some(name) => out.text(event::NAME, name),
            None => out.number(event::NAME_ID, self.name_id),
        }
        let mut taken = self.taken;
        for (key, value) in details.fields {
            taken.add(key);
            write_argument(out, key, *value);
        }
        let category = details
            .category
            .or_else(|| Some(own?.category.as_ref()?.get()));
        let color = details.color.or_else(|| own?.color);
        write_options(out, taken, category, color);
        taken
    }
}

/// Whether the details change the options. An extra field may do so by taking an option's key.
#[inline(always)]
fn changes_options(details: &Details<'_>) -> bool {
    details.color.is_some() || details.category.is_some() || !details.fields.is_empty()
}

#[inline(always)]
fn write_options(
    out: &mut impl Wire,
    taken: TakenKeys,
    category: Option<Value<'_>>,
    color: Option<u32>,
) {
    if let Some(category) = category {
        taken.write(out, Setting::Category, category);
    }
    if let Some(color) = color {
        taken.write_color(out, color);
    }
}

/// Interns a label's name and location under `id`, and its domain if that is new.
pub fn intern(
    sequence: &mut Sequence,
    definition: &Definition<'_>,
    id: u64,
    domain: Option<DomainId>,
) {
    sequence.packet(|out| {
        out.message(packet::INTERNED, |out| {
            if let Some(DomainId { in_file, .. }) = domain.filter(|domain| domain.is_new) {
                write_entry(out, interned::CATEGORY, in_file, definition.domain, None);
            }
            write_entry(out, interned::NAME, id, definition.name, None);
            if let Some((file, line)) = definition.location {
                write_entry(out, interned::LOCATION, id, file, Some(line));
            }
        });
        if definition.is_unnamed || definition.is_polled || !definition.origin.is_empty() {
            out.message(packet::EXTRA, |out| {
                out.number(extra::LABEL, id);
                out.text(extra::ORIGIN, definition.origin);
                out.number(extra::IS_UNNAMED, definition.is_unnamed.into());
                out.number(extra::IS_POLLED, definition.is_polled.into());
            });
        }
    });
}
