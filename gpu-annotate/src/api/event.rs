//! The plain API, which builds annotations at run time without macros.

use super::names::{EventName, InDomain};
use super::range::Range;
use super::stream::Stream;
use crate::engine::{self, EventBuilder};
use core::marker::PhantomData;
use gpu_annotate_types::argument::{Category, Field, Number};
use gpu_annotate_types::color::Color;
use gpu_annotate_types::level::Level;
use gpu_annotate_types::meta::NotSend;

/// An annotation built at run time, with the options of [`range`](macro@crate::range).
///
/// ```
/// use gpu_annotate::{Color, Event, Level, Stream};
///
/// let event = Event::new(format_args!("layer {}", 3))
///     .domain("engine")
///     .color(Color::ORANGE)
///     .category("attention")
///     .payload(512)
///     .field("dtype", "f16")
///     .level(Level::Debug)
///     .stream(&Stream::NULL)
///     .sync();
/// event.mark();
/// event.start().end();
/// event.push();
/// gpu_annotate::pop();
/// ```
///
/// Its arguments are ordinary function arguments, so unlike a macro's they are always evaluated.
/// Nothing is formatted or copied unless a back end is listening.
#[must_use = "an event does nothing until `mark`, `push` or `start`"]
pub struct Event(pub(crate) EventBuilder);
opaque_debug!(Event);

impl Event {
    /// Creates an event, named by a string, `format_args!` or a [`Name`](crate::Name).
    #[inline]
    pub fn new<K>(name: impl EventName<K>) -> Self {
        Self(name.builder())
    }

    /// Sets the event's domain to a string or a [`&Domain`](crate::Domain).
    #[inline]
    pub fn domain<K>(mut self, domain: impl InDomain<K>) -> Self {
        domain.with(|domain| self.0.set_domain(domain));
        self
    }

    /// Sets the event's colour to a [`Color`] or an ARGB integer.
    #[inline]
    pub fn color(mut self, color: impl Into<Color>) -> Self {
        self.0.edit(|args| args.color(color));
        self
    }

    /// Sets the event's category to a string or a `u32`.
    #[inline]
    pub fn category<K>(mut self, category: impl Category<K>) -> Self {
        self.0.edit(|args| args.category(category));
        self
    }

    /// Sets the event's payload to an integer of up to 64 bits, a float or a bool.
    #[inline]
    pub fn payload(mut self, payload: impl Number) -> Self {
        self.0.edit(|args| args.payload(payload));
        self
    }

    /// Adds a field, whose value is a number, a bool, a string or `format_args!`.
    #[inline]
    pub fn field<K>(mut self, key: &str, value: impl Field<K>) -> Self {
        self.0.edit(|args| args.field(key, &value));
        self
    }

    /// Connects this event by arrows to all other events that have the same flow number.
    #[inline]
    pub fn flow(mut self, flow: u64) -> Self {
        self.0.edit(|args| args.flow(flow));
        self
    }

    /// Sets the event's level of detail. The default is [`Level::Info`].
    #[inline]
    pub fn level(mut self, level: Level) -> Self {
        self.0.set_level(level);
        self
    }

    /// Sets the event's stream. The default is the thread's current stream, if it has one.
    #[inline]
    pub fn stream(mut self, stream: &Stream) -> Self {
        self.0.edit(|args| args.stream(stream.0.id));
        self
    }

    /// Makes this event's ranges wait for the device before they end.
    #[inline]
    pub fn sync(mut self) -> Self {
        self.0.set_sync();
        self
    }

    /// Records the event as a mark: a single point in time.
    #[inline]
    pub fn mark(&self) {
        self.0.mark();
    }

    /// Opens a range on this thread. It ends when the guard is dropped, also by `?` or a panic.
    ///
    /// ```
    /// fn parse(name: &str, text: &str) -> Result<u32, std::num::ParseIntError> {
    ///     let _range = gpu_annotate::Event::new(name).scope();
    ///     Ok(2 * text.parse::<u32>()?)
    /// }
    /// assert_eq!(parse("double", "21"), Ok(42));
    /// ```
    #[inline]
    pub fn scope(&self) -> ScopeGuard {
        ScopeGuard {
            _pushed: self.0.scope(),
            _not_send: PhantomData,
        }
    }

    /// Opens a range on this thread, which ends at the matching [`pop`]. Use it in begin and end
    /// callbacks. Within one function, prefer [`Event::scope`], whose end cannot be forgotten.
    #[inline]
    pub fn push(&self) {
        self.0.push();
    }

    /// Opens a start/end range, which may overlap other ranges and end on any thread.
    #[inline]
    pub fn start(&self) -> Range {
        Range(self.0.start())
    }
}

/// A guard that ends the range of [`Event::scope`] when dropped. It cannot move to another thread.
#[must_use = "the range ends when this is dropped; bind it, as in `let _range = ..`"]
pub struct ScopeGuard {
    _pushed: engine::Pushed,
    _not_send: NotSend,
}
opaque_debug!(ScopeGuard);

/// Ends this thread's latest [`Event::push`] in any domain. An unmatched call does nothing.
///
/// ```
/// gpu_annotate::Event::new("callback").push();
/// gpu_annotate::pop();
/// ```
#[inline]
pub fn pop() {
    engine::pop();
}
