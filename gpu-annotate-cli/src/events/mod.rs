//! The one stream of events that every kind of file gives, and that every answer is made from.
//!
//! A [`Source`] is a process, and tells its events to a [`Consumer`] as often as it is asked to. A
//! stage is a source that wraps others, and changes what they tell.

mod annotation;
mod fields;
mod threads;

pub use annotation::{Annotation, KeptAnnotation, Label};
pub use fields::{FieldList, Fields};
pub use gpu_annotate_trace::End;
pub use threads::{PerThread, Thread};

use crate::read::ProcessFacts;
use gpu_annotate_trace::format::Coverage;
use gpu_annotate_trace::{DeviceWork, Expects};
use std::path::Path;
use std::sync::Arc;

/// One process's events.
///
/// On each thread, pushes, pops, marks, launches, waits and pauses never go back in time, and
/// every push gets its pop. Threads take turns in any order.
pub trait Source: Send + Sync {
    /// The file that it comes from.
    fn path(&self) -> &Path;

    /// What is known before any event has been read.
    fn facts(&self) -> &ProcessFacts;

    /// Tells all events, and gives the facts with the process's end.
    fn replay(&self, to: &mut dyn Consumer) -> ProcessFacts;
}

pub trait Consumer {
    /// `time` is in nanoseconds on the wall clock.
    fn event(&mut self, thread: &Arc<Thread>, time: u64, event: &Event<'_>);
}

impl<F: FnMut(&Arc<Thread>, u64, &Event<'_>)> Consumer for F {
    fn event(&mut self, thread: &Arc<Thread>, time: u64, event: &Event<'_>) {
        self(thread, time, event);
    }
}

#[derive(Clone, Copy)]
pub enum Event<'a> {
    Push(Annotation<'a>),
    Pop {
        /// How many ranges that were pushed later stay open. In NVTX each domain has a stack of
        /// its own, so ranges may cross.
        beneath: usize,
        end: End,
        /// Those that the range got while it was open.
        fields: Fields<'a>,
    },
    /// A start/end range, with its end's time and the thread that started it. It comes when both
    /// halves have been read, which may be after that thread's end.
    Range(Range<'a>),
    /// The same for the life of a tracked allocation, which is no time spent.
    Allocation(Range<'a>),
    Mark(Annotation<'a>),
    Sample {
        label: &'static Label,
        value: f64,
    },
    /// A call begins that leads to device work. The ranges that are open pay for that.
    Launch {
        id: u64,
        expects: Expects,
        returned: u64,
    },
    /// The device gets a launch's work only now.
    Launched {
        id: u64,
    },
    /// A launch's work will not come.
    Abandoned {
        id: u64,
    },
    /// It may come before its launch, and on any thread.
    Work {
        work: &'a DeviceWork<'a>,
        device: &'a Device,
        fields: Fields<'a>,
    },
    /// A call begins that waits for the device. Only profiles have those.
    #[cfg_attr(not(feature = "nsys"), expect(dead_code))]
    Wait {
        until: u64,
    },
    Pause,
    /// From here on the file has only the begins and ends of some long ranges.
    Gap,
    /// Ends a pause or a gap.
    Resume,
    Lost {
        count: u64,
        cause: &'a str,
    },
    ThreadEnd,
}

impl Event<'_> {
    pub fn of_coverage(coverage: Coverage) -> Self {
        match coverage {
            Coverage::Recorded => Self::Resume,
            Coverage::Paused => Self::Pause,
            Coverage::Gap => Self::Gap,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Range<'a> {
    /// With the fields of both halves.
    pub annotation: Annotation<'a>,
    pub began: u64,
    pub end: End,
}

/// A GPU or a `Queue`. Processes that are known to share one have equal values.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Device {
    pub name: String,
    /// Tells devices of one name apart.
    pub scope: u64,
}
