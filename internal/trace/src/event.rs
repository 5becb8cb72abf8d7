//! The plain descriptions of annotations and device work that writers take and readers give.

pub use gpu_annotate_types::value::Value;

/// A counter's value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// An integer.
    Integer(i64),
    /// A floating-point number.
    Float(f64),
}

impl Number {
    /// The nearest floating-point number.
    #[inline]
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Integer(number) => number as f64,
            Self::Float(number) => number,
        }
    }
}

/// The parts of an annotation that are the same for all of its events.
#[derive(Clone, Copy, Debug, Default)]
pub struct Definition<'a> {
    /// The domain's name, which is empty for the default domain.
    pub domain: &'a str,
    /// The name, or the template of a formatted one.
    pub name: &'a str,
    /// Distinguishes unrelated code that happens to have this name: the function's full path for a
    /// default name, `file:line` for a template without literal text, and otherwise empty.
    pub origin: &'a str,
    /// The source file and line of the annotation.
    pub location: Option<(&'a str, u32)>,
    /// A counter's unit.
    pub unit: &'a str,
    /// The colour as `0xRRGGBB`. Higher bits are ignored.
    pub color: Option<u32>,
    /// The category's name or number.
    pub category: Option<Value<'a>>,
    /// The fields' keys, each with its value if that is a literal.
    pub fields: &'a [(&'a str, Option<Value<'a>>)],
    /// Whether the label's start/end ranges are the lifetimes of allocations, which count as no
    /// time spent and get no row.
    pub is_lifetime: bool,
    /// Whether the label's events bring names of their own, each of which gets a row.
    pub is_unnamed: bool,
    /// The label belongs to a `per_poll` function. Its push/pop ranges are the polls, and its
    /// start/end ranges are the calls, whose row shows the polls' device time.
    pub is_polled: bool,
}

/// What one event adds to its [`Definition`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Details<'a> {
    /// The formatted name, or the name of an unnamed label's event.
    pub name: Option<&'a str>,
    /// A colour that replaces the definition's.
    pub color: Option<u32>,
    /// A category that replaces the definition's.
    pub category: Option<Value<'a>>,
    /// The value of the option `payload`.
    pub payload: Option<Value<'a>>,
    /// The stream on whose track the event is shown.
    pub stream: Option<Stream<'a>>,
    /// The flow id. Arrows join the events of a process that have the same id, and it is also
    /// stored as the field `flow`.
    pub flow: Option<u64>,
    /// The ids of further arrows. They are not stored as fields, and never join a `flow`.
    pub links: &'a [u64],
    /// The values of those of the definition's fields that are not literals, in order.
    pub values: &'a [Value<'a>],
    /// Fields that the definition does not have.
    pub fields: &'a [(&'a str, Value<'a>)],
}

/// How a range ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// The program ended the range itself.
    Whole,
    /// The range began before the recording did, or went on after it.
    Cut,
    /// The range was still open when its thread or its process ended.
    Unfinished,
}

/// A stream that the program has named in an annotation.
#[derive(Clone, Copy, Debug)]
pub struct Stream<'a> {
    /// An id that distinguishes streams with the same title.
    pub id: u64,
    /// The name of the stream's track.
    pub title: &'a str,
}

/// How much device work a submission leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expects {
    /// Exactly one piece, as on a `Queue`. If it does not come, it counts as never finished.
    One = 1,
    /// At least one piece, as for a kernel or a graph. If none comes, the launch counts as never
    /// finished.
    OneOrMore = 2,
    /// Any number of pieces, including none, as for a copy or an allocation.
    Any = 3,
}

/// The kind of a piece of device work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum WorkKind {
    /// A kernel, or whatever was submitted to a `Queue`.
    #[default]
    Kernel = 0,
    /// A memory copy.
    Copy = 1,
    /// A fill of memory with one value.
    Memset = 2,
}

/// One finished piece of work on a device.
#[derive(Clone, Copy, Debug, Default)]
pub struct DeviceWork<'a> {
    /// The id of the work's launch, or 0 if it has none.
    pub id: u64,
    /// An id that distinguishes the queues of a process.
    pub queue: u64,
    /// The name of the queue's track.
    pub queue_title: &'a str,
    /// The kernel's name.
    pub name: &'a str,
    /// Whether the work is a kernel, a copy or a memset.
    pub kind: WorkKind,
    /// When the work began, on the host's clock.
    pub begin: u64,
    /// When the work ended, on the host's clock.
    pub end: u64,
    /// How much later the work is on the timeline than on its queue's own steady clock. Overlaps
    /// are judged on the queue's clock.
    pub shift: i64,
    /// Whether the offset between the device's clock and the host's was estimated.
    pub is_estimate: bool,
    /// Whether the device gave no usable times. Work that ends before it begins, or at 0, is
    /// invalid too.
    pub is_invalid: bool,
    /// The executable graph whose replay it belongs to, or 0.
    pub graph: u64,
    /// The captured node that it descends from. It is 0 outside graphs, and for a replay that was
    /// timed as a whole.
    pub node: u64,
    /// The arguments that the timeline shows for the work.
    pub fields: &'a [(&'a str, Value<'a>)],
}

impl DeviceWork<'_> {
    /// How long the work ran, unless it is invalid.
    #[inline]
    pub fn duration(&self) -> Option<u64> {
        self.times().duration()
    }

    /// The work without its texts, its queue and its kind.
    #[inline]
    pub fn times(&self) -> WorkTimes {
        WorkTimes {
            id: self.id,
            begin: self.begin,
            end: self.end,
            shift: self.shift,
            graph: self.graph,
            node: self.node,
            is_estimate: self.is_estimate,
            is_invalid: self.is_invalid,
        }
    }
}

/// A CUDA call that synchronises, failed, was slow or never returned.
#[derive(Clone, Copy, Debug, Default)]
pub struct ApiCall<'a> {
    /// The function's name, such as `cuStreamSynchronize`.
    pub name: &'a str,
    /// When the call began.
    pub begin: u64,
    /// When the call returned, or else when the recording ended.
    pub end: u64,
    /// The recording ended while the thread was still in the call.
    pub is_unfinished: bool,
    /// The function always waits for the device, so all of its time is a wait.
    pub is_synchronizing: bool,
    /// The id of the work that the call launched, or 0.
    pub launch: u64,
    /// CUDA's error code, or 0 for success and for "not ready".
    pub error: u32,
}

/// CUDA allocated or released device memory.
#[derive(Clone, Copy, Debug, Default)]
pub struct DeviceMemory {
    /// The id of the submission that stands for the CUDA call, or 0 if that is unknown.
    pub call: u64,
    /// The allocation's address.
    pub address: u64,
    /// The allocation's size.
    pub bytes: u64,
    /// The memory was released, not allocated.
    pub is_release: bool,
}

/// What many launches have in common.
#[derive(Clone, Copy, Debug)]
pub struct LaunchDefinition<'a> {
    /// The name on the timeline, which for CUDA is the API function's.
    pub call: &'a str,
    /// The name of the kernel that is launched, or empty if the launch does not know it.
    pub kernel: &'a str,
    /// How much device work each launch leads to.
    pub expects: Expects,
}

/// What many pieces of device work have in common.
#[derive(Clone, Copy, Debug, Default)]
pub struct WorkDefinition<'a> {
    /// The kernel's full name.
    pub name: &'a str,
    /// Whether the work is a kernel, a copy or a memset.
    pub kind: WorkKind,
    /// The arguments that the timeline shows for each piece, such as `grid` and `block`.
    pub fields: &'a [(&'a str, Value<'a>)],
}

/// A queue of device work, such as a CUDA stream.
#[derive(Clone, Copy, Debug, Default)]
pub struct QueueDefinition<'a> {
    /// The name of the queue's track.
    pub title: &'a str,
    /// The GPU that runs the queue. Without one, a reader goes by the title.
    pub device: Option<DeviceIdentity<'a>>,
}

/// Identifies a GPU across processes and files.
#[derive(Clone, Copy, Debug, Default)]
pub struct DeviceIdentity<'a> {
    /// The name that reports show.
    pub name: &'a str,
    /// A number that is equal wherever the same GPU is meant, such as a hash of its UUID.
    pub scope: u64,
}

/// The numbers of one piece of device work. Each field is the [`DeviceWork`] field of its name.
#[derive(Clone, Copy, Debug, Default)]
#[expect(missing_docs)]
pub struct WorkTimes {
    pub id: u64,
    pub begin: u64,
    pub end: u64,
    pub shift: i64,
    pub graph: u64,
    pub node: u64,
    pub is_estimate: bool,
    pub is_invalid: bool,
}

impl WorkTimes {
    /// How long the work ran, unless it is invalid. A coarse timer gives 0 for most short work.
    #[inline]
    pub fn duration(&self) -> Option<u64> {
        let is_valid = !self.is_invalid && self.begin <= self.end && self.end > 0;
        is_valid.then(|| self.end - self.begin)
    }
}
