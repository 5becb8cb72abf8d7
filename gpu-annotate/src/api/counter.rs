//! Counters whose names are built at run time.

use super::names::InDomain;
use crate::engine::{self, if_active};
use gpu_annotate_types::argument::{Number, Text};

/// A counter like that of [`counter!`](crate::counter), but with a name built at run time. Each
/// distinct name stays in memory for the life of the process.
///
/// ```
/// use gpu_annotate::Counter;
///
/// let used = Counter::new(format_args!("gpu {} cache", 0)).domain("engine").unit("bytes");
/// used.set(4096);
/// ```
#[derive(Clone, Copy)]
pub struct Counter(engine::Registered);
opaque_debug!(Counter);

impl Counter {
    /// Creates a counter, named by a string or `format_args!`.
    #[inline]
    #[must_use]
    pub fn new<K>(name: impl Text<K>) -> Self {
        Self(if_active(name, engine::Registered::register))
    }

    /// Sets the domain to a string or a [`&Domain`](crate::Domain), which is then never destroyed.
    #[inline]
    #[must_use]
    pub fn domain<K>(self, domain: impl InDomain<K>) -> Self {
        Self(domain.with(|domain| self.0.in_domain(domain)))
    }

    /// Sets the unit of the counter's values, such as `"bytes"`.
    #[inline]
    #[must_use]
    pub fn unit(self, unit: &str) -> Self {
        Self(self.0.with_unit(unit))
    }

    /// Records a new value of the counter, which is an integer or a float.
    #[inline]
    pub fn set(&self, value: impl Number) {
        self.0.sample(value.value());
    }
}
