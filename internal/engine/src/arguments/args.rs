//! Where an annotation's arguments go as they are evaluated.

use gpu_annotate_core::events::user_text::PANICKED;
use gpu_annotate_core::events::values::{Role, ValueBuffer};
use gpu_annotate_types::argument::{Category, Field, Given, Number};
use gpu_annotate_types::color::Color;
use gpu_annotate_types::value::Value;
use std::fmt::Arguments;

/// Receives the options that are evaluated at run time.
#[derive(Default)]
pub struct Args(pub(crate) ValueBuffer);

impl Args {
    /// If formatting panics, the event goes by its format string.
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

    /// An arrow that is no field, and never joins a `flow`.
    #[inline]
    pub fn link(&mut self, link: u64) {
        self.0.add(Role::Link, Value::U64(link));
    }

    /// The value of the site's next field that is no literal string.
    #[inline]
    pub fn value<K>(&mut self, value: &(impl Field<K> + ?Sized)) {
        self.add_field(Role::Field, value.given());
    }

    /// A field whose key is known only now.
    #[inline]
    pub fn field<K>(&mut self, key: &str, value: &(impl Field<K> + ?Sized)) {
        self.0.add(Role::Key, Value::Str(key));
        self.add_field(Role::KeyedField, value.given());
    }

    #[inline(always)]
    fn add_field(&mut self, role: Role, given: Given<'_>) {
        match given {
            Given::Value(value) => self.0.add(role, value),
            Given::Formatted(text) => self.add_text(role, text),
        }
    }

    #[inline(never)]
    pub(crate) fn add_text(&mut self, role: Role, text: Arguments<'_>) {
        if !self.0.add_formatted(role, text) {
            self.0.add(role, Value::Str(PANICKED));
        }
    }
}

/// Receives a counter's value, which needs no buffer.
#[derive(Default)]
pub struct CounterArgs(pub(crate) Option<Value<'static>>);

impl CounterArgs {
    #[inline]
    pub fn payload(&mut self, value: impl Number) {
        self.0 = Some(value.value());
    }
}
