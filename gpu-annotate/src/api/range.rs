//! Start/end ranges.

use crate::engine;

/// An open start/end range, from [`start!`](crate::start) or [`Event::start`](crate::Event::start).
/// It ends when dropped, on any thread. The default is no range. While it is open,
/// [`record!`](crate::record) adds fields to it.
///
/// ```
/// let range = gpu_annotate::start!("request");
/// range.end();
/// ```
#[derive(Default)]
#[must_use = "a range ends when it is dropped; bind it, as in `let _range = ..`"]
pub struct Range(pub(crate) engine::OpenRange);
opaque_debug!(Range);

impl Range {
    /// The same as dropping it.
    #[inline]
    pub fn end(self) {}

    /// Leaves the range open and gives an id for it, which can cross an FFI boundary. The id is 0 if
    /// nobody listens.
    ///
    /// ```
    /// use gpu_annotate::{Range, start};
    ///
    /// extern "C" fn on_done(id: u64) {
    ///     Range::from_id(id).end();
    /// }
    /// on_done(start!("copy").into_id());
    /// ```
    #[inline]
    #[must_use]
    pub fn into_id(self) -> u64 {
        self.0.into_id()
    }

    /// Takes back the range of [`Range::into_id`]. Any other id, or one that was taken before, gives
    /// no range.
    ///
    /// ```
    /// gpu_annotate::Range::from_id(12345).end(); // harmless
    /// ```
    #[inline]
    pub fn from_id(id: u64) -> Self {
        Self(engine::OpenRange::from_id(id))
    }
}
