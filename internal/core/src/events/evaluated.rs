//! An event's label and values combined, for a back end that needs the whole event.

use super::values::{Role, Stored, Values};
use crate::labels::label::Label;
use crate::text::CleanStr;
use crate::thread::ThreadState;
use gpu_annotate_types::color::Color;
use gpu_annotate_types::level::Level;
use gpu_annotate_types::value::Value;

/// An event's options, each taken from its run-time values or else from its label.
pub struct Evaluated<'a> {
    pub label: &'static Label,
    /// The event's own name, if it has one in place of the label's.
    pub formatted_name: Option<CleanStr<'a>>,
    pub color: Color,
    /// The category, as a name or a number.
    pub category: Option<Value<'a>>,
    pub payload: Option<Value<'a>>,
    /// The id of the event's own stream, or else of the thread's current stream.
    pub stream: Option<u64>,
    pub level: Level,
    /// Whether [`Self::fields`] may yield anything.
    pub has_fields: bool,
    values: Values<'a>,
}

impl<'a> Evaluated<'a> {
    #[inline]
    pub fn new(label: &'static Label, thread: &ThreadState, values: Values<'a>) -> Self {
        let mut evaluated = Self::without_stream(label, values);
        if evaluated.stream.is_none() && !label.constants.is_lifetime {
            evaluated.stream = thread.stream.get();
        }
        evaluated
    }

    /// Like [`Self::new`], but ignores the thread's current stream.
    #[inline]
    pub fn without_stream(label: &'static Label, values: Values<'a>) -> Self {
        let mut evaluated = Self {
            label,
            formatted_name: None,
            color: label.constants.color,
            category: label.constants.category,
            payload: None,
            stream: None,
            level: label.constants.level,
            has_fields: !label.constants.fields.is_empty(),
            values,
        };
        for (role, stored) in values {
            match role {
                Role::Name => evaluated.formatted_name = stored.text(),
                Role::Color => evaluated.color = color_of(stored),
                Role::Category => evaluated.category = category_of(stored),
                Role::Payload => evaluated.payload = Some(stored.value()),
                Role::Stream => evaluated.stream = stored.unsigned(),
                Role::Level => evaluated.level = level_of(stored),
                Role::Flow | Role::Field | Role::KeyedField => evaluated.has_fields = true,
                Role::Key | Role::Link => {}
            }
        }
        evaluated
    }

    #[inline]
    pub fn name(&self) -> CleanStr<'a> {
        self.formatted_name.unwrap_or(self.label.text)
    }

    /// Yields the label's fields, then the fields with run-time keys, then `flow`.
    pub fn fields(&self) -> impl Iterator<Item = (CleanStr<'a>, Value<'a>)> + use<'a> {
        let mut values = self.with_role(Role::Field);
        let of_label = self
            .label
            .constants
            .fields
            .iter()
            .filter_map(move |(key, literal)| {
                let stored = literal.map(Stored::Text).or_else(|| values.next())?;
                Some((*key, stored.value()))
            });
        let own = of_label.chain(self.values.keyed());
        let flow = self.with_role(Role::Flow).last().map(|flow| {
            // A user's field named `flow` would hide the option.
            let is_taken = own.clone().any(|(key, _)| key == CleanStr::FLOW);
            let key = if is_taken {
                CleanStr::FLOW_ALIAS
            } else {
                CleanStr::FLOW
            };
            (key, flow.value())
        });
        own.chain(flow)
    }

    fn with_role(&self, wanted: Role) -> impl Iterator<Item = Stored<'a>> + Clone + use<'a> {
        let values = self.values.filter(move |(role, _)| *role == wanted);
        values.map(|(_, stored)| stored)
    }
}

#[inline]
pub fn color_of(stored: Stored<'_>) -> Color {
    match stored.unsigned() {
        Some(0) | None => Color::NONE,
        Some(argb) => Color::argb(argb as u32),
    }
}

/// Decodes a category. The number 0 means none.
#[inline]
pub fn category_of(stored: Stored<'_>) -> Option<Value<'_>> {
    (stored.unsigned() != Some(0)).then(|| stored.value())
}

fn level_of(stored: Stored<'_>) -> Level {
    let is_stored = |level: &Level| Some(*level as u64) == stored.unsigned();
    let finer = [Level::Debug, Level::Trace].into_iter().find(is_stored);
    finer.unwrap_or(Level::Info)
}
