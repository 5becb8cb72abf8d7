//! Counters with names made at run time.

use super::names::InDomain;
use crate::engine::{self, if_active};
use gpu_annotate_types::argument::{Number, Text};

/// What [`counter!`](crate::counter) does, for a name made at run time. Each distinct name is kept
/// for the life of the process.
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
    /// Takes a string or `format_args!`.
    #[inline]
    #[must_use]
    pub fn new<K>(name: impl Text<K>) -> Self {
        Self(if_active(name, engine::Registered::register))
    }

    /// Takes a string or a [`&Domain`](crate::Domain), which then lives as long as the process.
    #[inline]
    #[must_use]
    pub fn domain<K>(self, domain: impl InDomain<K>) -> Self {
        Self(domain.with(|domain| self.0.in_domain(domain)))
    }

    /// The unit of the samples, such as `"bytes"`.
    #[inline]
    #[must_use]
    pub fn unit(self, unit: &str) -> Self {
        Self(self.0.with_unit(unit))
    }

    /// Records a sample: an integer or a float.
    #[inline]
    pub fn set(&self, value: impl Number) {
        self.0.sample(value.value());
    }
}
