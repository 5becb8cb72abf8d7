//! The events that every file format is turned into.

use super::annotation::{Annotation, Label};
use super::fields::Fields;
use gpu_annotate_trace::format::Coverage;
use gpu_annotate_trace::{ApiCall, DeviceMemory, DeviceWork, End, Expects};

#[derive(Clone, Copy)]
pub enum Event<'a> {
    Push(Annotation<'a>),
    Pop {
        /// How many ranges that were pushed later stay open. In NVTX each domain has a stack of
        /// its own, so ranges may cross.
        beneath: usize,
        end: End,
        /// The fields that `record!` gave the range while it was open.
        fields: Fields<'a>,
    },
    /// A start/end range, with its end's time and the thread that started it. It comes when both
    /// halves have been read, which may be after that thread's end.
    Range(Range<'a>),
    /// The lifetime of a `Tracked` allocation. It is delivered like a range, but counts as no time
    /// spent.
    Allocation(Range<'a>),
    Mark(Annotation<'a>),
    Sample {
        label: &'static Label,
        value: f64,
    },
    /// A call begins that leads to device work, or that allocates or releases device memory.
    Launch(Launch<'a>),
    /// The device gets a launch's work only now, as when a command buffer is submitted.
    Launched {
        id: u64,
    },
    /// A launch's work will not come.
    Abandoned {
        id: u64,
    },
    /// Work that a device has run. It may come before its launch, and on any thread.
    Work {
        work: &'a DeviceWork<'a>,
        device: &'a Device,
        fields: Fields<'a>,
    },
    /// A CUDA call begins that synchronises, fails, is slow or never returns.
    Call(ApiCall<'a>),
    /// A graph node is captured. The thread's ranges that began at `capture_began` or later are
    /// charged for the node's replays.
    Captured {
        node: u64,
        capture_began: u64,
        /// The captured ranges, outermost first, if the capture took place before the recording.
        /// They take the place of the thread's open ranges.
        earlier: &'a [Annotation<'a>],
    },
    /// CUDA allocates or releases device memory. It may come before its call, and on any thread.
    Memory {
        memory: DeviceMemory,
        device: &'a Device,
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

/// A call whose effects on a device are reported later, under its id.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub id: u64,
    pub expects: Expects,
    /// When the call returned.
    pub returned: u64,
    /// The kernel's name where the launch knows it, or else empty.
    pub name: &'a str,
}

#[derive(Clone, Copy)]
pub struct Range<'a> {
    /// The annotation, with the fields of both the start and the end.
    pub annotation: Annotation<'a>,
    pub began: u64,
    pub end: End,
}

/// A GPU or a `Queue`. Processes that are known to share one have equal values.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Device {
    pub name: String,
    /// Identifies the device across processes and files, for a GPU by its UUID.
    pub scope: u64,
}
