//! Names and domains that are created at run time.

use crate::engine::{self, EventBuilder, if_active};
use gpu_annotate_types::argument::{AsItself, AsText, Text};

/// An event name that is registered once, and is then as cheap as a static name. It stays in memory
/// for the life of the process, so register names that repeat, not one for each request.
///
/// ```
/// use gpu_annotate::{Event, Name};
///
/// let name = Name::register(String::from("MatMult"));
/// for _ in 0..3 {
///     Event::new(name).mark();
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Name(engine::Registered);

impl Name {
    /// Registers a string or `format_args!` as a name. The same text always gives the same name.
    #[inline]
    #[must_use]
    pub fn register<K>(name: impl Text<K>) -> Self {
        Self(if_active(name, engine::Registered::register))
    }
}

/// A group of annotations that profilers show and filter separately from other annotations.
///
/// All `Domain` values with one name refer to the same domain. It is destroyed in the profiler once
/// the last of them is dropped and its last range has ended. A domain that is also named by a
/// string, as in `domain = "engine"`, lives as long as the process.
///
/// ```
/// use gpu_annotate::{Domain, Event};
///
/// let solver = Domain::create("solver");
/// Event::new("assemble").domain(&solver).mark();
/// solver.destroy();
/// ```
#[derive(Clone)]
#[must_use = "a domain is destroyed when it is dropped"]
pub struct Domain(engine::HeldDomain);
opaque_debug!(Name, Domain);

impl Domain {
    /// Creates a domain named by a string or `format_args!`. `""` is the default domain.
    #[inline]
    pub fn create<K>(name: impl Text<K>) -> Self {
        Self(if_active(name, engine::HeldDomain::create))
    }

    /// Releases this handle to the domain, which is the same as dropping it.
    #[inline]
    pub fn destroy(self) {}
}

#[diagnostic::on_unimplemented(
    message = "an event's name is a string, `format_args!(..)` or a `Name`, not `{Self}`"
)]
pub trait EventName<K> {
    fn builder(self) -> EventBuilder;
}

impl<K, T: Text<K>> EventName<(K,)> for T {
    #[inline]
    fn builder(self) -> EventBuilder {
        if_active(self, EventBuilder::named)
    }
}

impl EventName<AsItself> for Name {
    #[inline]
    fn builder(self) -> EventBuilder {
        self.0.builder()
    }
}

impl EventName<AsItself> for &Name {
    #[inline]
    fn builder(self) -> EventBuilder {
        self.0.builder()
    }
}

#[diagnostic::on_unimplemented(message = "a domain is a string or a `&Domain`, not `{Self}`")]
pub trait InDomain<K> {
    fn with<R>(self, take: impl FnOnce(&engine::HeldDomain) -> R) -> R;
}

impl InDomain<AsItself> for &Domain {
    #[inline]
    fn with<R>(self, take: impl FnOnce(&engine::HeldDomain) -> R) -> R {
        take(&self.0)
    }
}

impl<T: AsRef<str>> InDomain<AsText> for T {
    #[inline]
    fn with<R>(self, take: impl FnOnce(&engine::HeldDomain) -> R) -> R {
        take(&if_active(self, engine::HeldDomain::permanent))
    }
}
