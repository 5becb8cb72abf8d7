//! The handle of an open start/end range.

use crate::engine;

/// An open start/end range, from [`start!`](crate::start) or [`Event::start`](crate::Event::start).
/// It ends when dropped, on any thread, and [`record!`](crate::record) can add fields until then.
/// `Range::default()` is an empty handle that does nothing.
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
    /// Ends the range, which is the same as dropping it.
    #[inline]
    pub fn end(self) {}

    /// Converts the range into an id that can cross an FFI boundary, leaving the range open. The id
    /// is 0 if no back end is listening.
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

    /// Converts an id from [`Range::into_id`] back into its range. An unknown id, or one that was
    /// already converted, gives an empty handle.
    ///
    /// ```
    /// gpu_annotate::Range::from_id(12345).end(); // harmless
    /// ```
    #[inline]
    pub fn from_id(id: u64) -> Self {
        Self(engine::OpenRange::from_id(id))
    }
}
