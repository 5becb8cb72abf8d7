//! The stream of events that every file format produces and every analysis consumes.
//!
//! A [`Source`] is one process. It replays its events to a [`Consumer`] as often as it is asked to.

mod annotation;
mod event;
mod fields;
mod problem;
mod process_info;
mod source;
mod stacks;
mod thread;

pub use annotation::{Annotation, KeptAnnotation, Label};
pub use event::{Device, Event, Launch, Range};
pub use fields::{FieldList, Fields};
pub use gpu_annotate_trace::End;
pub use problem::Problem;
pub use process_info::{Ending, MOST_OPEN, OpenRange, OpenRanges, ProcessInfo, Reach, role_of};
pub use source::{Consumer, Source};
pub use stacks::Stacks;
pub use thread::{PerThread, Thread};
