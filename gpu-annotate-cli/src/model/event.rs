//! The events that every file format is turned into.

use super::annotation::{Annotation, Label};
use super::fields::Fields;
use gpu_annotate_trace::format::Coverage;
use gpu_annotate_trace::{DeviceWork, End, Expects};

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
