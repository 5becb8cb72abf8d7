//! Converts the engine's labels and values to those of `gpu-annotate-trace`.

use super::titles;
use gpu_annotate_core::events::evaluated::{category_of, color_of};
use gpu_annotate_core::events::values::{Role, Values};
use gpu_annotate_core::labels::label::Label;
use gpu_annotate_trace as trace;
use gpu_annotate_types::value::Value;
use smallvec::SmallVec;
use std::sync::Arc;

pub fn define(writer: &mut trace::ThreadWriter, label: &Label) -> trace::LabelId {
    let constants = &label.constants;
    let mut fields = Vec::new();
    for (key, literal) in constants.fields {
        fields.push((key.as_str(), literal.map(|text| Value::Str(text.as_str()))));
    }
    writer.define(&trace::Definition {
        domain: label.domain.name.as_str(),
        name: label.text.as_str(),
        origin: constants.origin,
        location: constants.location,
        unit: label.unit.as_str(),
        color: constants.color.to_argb(),
        category: constants.category,
        fields: &fields,
        is_lifetime: constants.is_lifetime,
        is_unnamed: label.is_unnamed(),
        is_polled: label.is_polled(),
    })
}

/// Caches the title of the stream that was last seen in this batch.
#[derive(Default)]
pub struct LastStream(Option<(u64, Arc<str>)>);

impl LastStream {
    #[inline]
    fn get(&mut self, id: u64) -> trace::Stream<'_> {
        self.0.take_if(|(last, _)| *last != id);
        let (_, title) = self.0.get_or_insert_with(|| (id, titles::of(id)));
        trace::Stream { id, title }
    }
}

#[inline(always)]
pub fn with_details(
    values: Values<'_>,
    last_stream: &mut LastStream,
    take: impl FnOnce(Option<&trace::Details<'_>>),
) {
    if values.is_empty() {
        take(None);
    } else {
        unpack(values, last_stream, take);
    }
}

/// Converts an event's values. It is out of line, so that the decoder's loop keeps its registers.
#[inline(never)]
fn unpack(
    values: Values<'_>,
    last_stream: &mut LastStream,
    take: impl FnOnce(Option<&trace::Details<'_>>),
) {
    let mut details = trace::Details::default();
    let mut of_label = SmallVec::<[_; 8]>::new();
    let mut keyed = SmallVec::<[_; 8]>::new();
    let mut links = SmallVec::<[_; 2]>::new();
    let (mut key, mut stream) = ("", None);
    for (role, stored) in values {
        match role {
            Role::Name => details.name = stored.text().map(|name| name.as_str()),
            Role::Color => details.color = color_of(stored).to_argb(),
            Role::Category => details.category = category_of(stored),
            Role::Payload => details.payload = Some(stored.value()),
            Role::Stream => stream = stored.unsigned(),
            Role::Flow => details.flow = stored.unsigned(),
            Role::Link => links.extend(stored.unsigned()),
            Role::Field => of_label.push(stored.value()),
            Role::Key => key = stored.text().map_or("", |key| key.as_str()),
            Role::KeyedField => keyed.push((key, stored.value())),
            // Only the filter uses the level, and a trace does not store it.
            Role::Level => {}
        }
    }
    details.stream = stream.map(|id| last_stream.get(id));
    details.values = &of_label;
    details.fields = &keyed;
    details.links = &links;
    take(Some(&details));
}
