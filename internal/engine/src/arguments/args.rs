//! The types that collect an annotation's arguments as they are evaluated.

use gpu_annotate_core::events::user_text::PANICKED;
use gpu_annotate_core::events::values::{Role, ValueBuffer};
use gpu_annotate_types::argument::{Category, Field, FieldValue, Number};
use gpu_annotate_types::color::Color;
use gpu_annotate_types::value::Value;
use std::fmt::Arguments;

/// Collects the options of an annotation that are evaluated at run time.
#[derive(Default)]
pub struct Args(pub(crate) ValueBuffer);

impl Args {
    /// Sets the formatted name. If formatting panics, the event keeps its format string as its
    /// name.
    #[inline]
    pub fn name(&mut self, name: Arguments<'_>) {
        self.0.add_formatted(Role::Name, name);
    }

    #[inline]
    pub fn color(&mut self, color: impl Into<Color>) {
        let argb = color.into().to_argb().unwrap_or(0);
        self.0.add(Role::Color, Value::U64(argb.into()));
    }

    #[inline]
    pub fn category<K>(&mut self, category: impl Category<K>) {
        self.0.add(Role::Category, category.category());
    }

    #[inline]
    pub fn payload(&mut self, payload: impl Number) {
        self.0.add(Role::Payload, payload.value());
    }

    #[inline]
    pub fn stream(&mut self, id: u64) {
        self.0.add(Role::Stream, Value::U64(id));
    }

    #[inline]
    pub fn flow(&mut self, flow: u64) {
        self.0.add(Role::Flow, Value::U64(flow));
    }

    /// Adds an arrow to another event. Unlike a flow, a link is not shown as a field, and its ids
    /// are separate from flow ids.
    #[inline]
    pub fn link(&mut self, link: u64) {
        self.0.add(Role::Link, Value::U64(link));
    }

    /// Adds the value of the call site's next field. Fields whose value is a string literal are
    /// part of the label, and are skipped.
    #[inline]
    pub fn value<K>(&mut self, value: &(impl Field<K> + ?Sized)) {
        self.add_field(Role::Field, value.field_value());
    }

    /// Adds a field whose key is known only at run time.
    #[inline]
    pub fn field<K>(&mut self, key: &str, value: &(impl Field<K> + ?Sized)) {
        self.0.add(Role::Key, Value::Str(key));
        self.add_field(Role::KeyedField, value.field_value());
    }

    #[inline(always)]
    fn add_field(&mut self, role: Role, given: FieldValue<'_>) {
        match given {
            FieldValue::Value(value) => self.0.add(role, value),
            FieldValue::Formatted(text) => self.add_text(role, text),
        }
    }

    #[inline(never)]
    pub(crate) fn add_text(&mut self, role: Role, text: Arguments<'_>) {
        if !self.0.add_formatted(role, text) {
            self.0.add(role, Value::Str(PANICKED));
        }
    }
}

/// Collects a counter's value, which is a single number and needs no buffer.
#[derive(Default)]
pub struct CounterArgs(pub(crate) Option<Value<'static>>);

impl CounterArgs {
    #[inline]
    pub fn payload(&mut self, value: impl Number) {
        self.0 = Some(value.value());
    }
}
