//! Turns whole intervals, which may come in any order, into a [`Source`](crate::model::Source).
//!
//! This serves any format that stores a range or a call as one record with a start and an end. Its
//! reader fills an [`Intervals`] for each process and wraps them in an [`IntervalSource`].

mod capture;
mod list;
mod replay;
mod source;

pub use capture::Capture;
pub use list::{
    Call, Interval, Intervals, Kind, NEVER, NO_THREAD, Name, Queue, Texts, Work, WorkLabel,
};
pub use source::IntervalSource;
