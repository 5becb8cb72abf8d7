//! The forms of the events that are timed by their sequence's step clock.

use super::arguments::EndFields;
use super::label::Label;
use super::recording::Recording;
use super::sequence::Shape;
use super::tracks::TrackField;
use crate::event::{Details, Number};
use crate::format::{EventType, event};
use crate::wire::{Encoded, Wire};

/// An event that has nothing but its template.
impl Shape for &Encoded {
    #[inline(always)]
    fn write(&self, out: &mut impl Wire) {
        Encoded::write(self, out);
    }
}

/// A template's event on a track other than the thread's.
pub struct OnTrack<'a>(pub &'a Encoded, pub TrackField);

impl Shape for OnTrack<'_> {
    #[inline(always)]
    fn write(&self, out: &mut impl Wire) {
        self.0.write(out);
        self.1.write(out);
    }
}

/// A mark without details: a label's template, with the type changed to an instant.
pub struct PlainMark<'a>(pub &'a Encoded);

impl Shape for PlainMark<'_> {
    #[inline(always)]
    fn write(&self, out: &mut impl Wire) {
        self.0.write(out);
    }

    #[inline(always)]
    fn other_type(&self) -> Option<EventType> {
        Some(EventType::Instant)
    }
}

/// A begin or an instant whose details its label [takes as ordinary](Label::takes_as_ordinary).
pub struct Ordinary<'a> {
    pub kind: EventType,
    pub label: &'a Label,
    pub details: &'a Details<'a>,
}

impl Shape for Ordinary<'_> {
    #[inline(always)]
    fn write(&self, out: &mut impl Wire) {
        self.label.write_ordinary(out, self.details);
    }

    #[inline(always)]
    fn other_type(&self) -> Option<EventType> {
        Some(self.kind)
    }
}

/// A begin or an instant that has any details.
pub struct Detailed<'a> {
    pub kind: EventType,
    pub label: &'a Label,
    pub details: &'a Details<'a>,
    /// The event's track, or `None` for the thread's own.
    pub track: Option<TrackField>,
    pub recording: &'a Recording,
}

impl Shape for Detailed<'_> {
    #[inline(always)]
    fn write(&self, out: &mut impl Wire) {
        self.label.write(out, self.recording, self.details);
        if let Some(track) = self.track {
            track.write(out);
        }
    }

    #[inline(always)]
    fn other_type(&self) -> Option<EventType> {
        Some(self.kind)
    }
}

/// A counter's sample: its template and its value.
pub struct Sample<'a>(pub &'a Encoded, pub Number);

impl Shape for Sample<'_> {
    #[inline(always)]
    fn write(&self, out: &mut impl Wire) {
        self.0.write(out);
        match self.1 {
            Number::Integer(number) => out.number(event::INTEGER, number as u64),
            Number::Float(number) => out.fixed(event::FLOAT, number.to_bits()),
        }
    }
}

/// The end of a range, with arguments.
pub struct EndWith<'a>(pub &'a Encoded, pub Option<TrackField>, pub &'a EndFields);

impl Shape for EndWith<'_> {
    fn write(&self, out: &mut impl Wire) {
        self.0.write(out);
        if let Some(track) = self.1 {
            track.write(out);
        }
        out.put(&self.2.0);
    }
}
