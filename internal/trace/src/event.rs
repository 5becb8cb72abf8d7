//! What the recorder says of an annotation.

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

/// All that is static about an annotation.
#[derive(Clone, Copy, Debug, Default)]
pub struct Definition<'a> {
    /// Empty for the default domain.
    pub domain: &'a str,
    /// The name, or the template of a formatted one.
    pub name: &'a str,
    /// What tells code apart that has this name by accident: the function's full path for a default
    /// name, `file:line` for a template without literal text, and otherwise nothing.
    pub origin: &'a str,
    /// The file and the line.
    pub location: Option<(&'a str, u32)>,
    /// A counter's unit.
    pub unit: &'a str,
    /// As `0xRRGGBB`; higher bits are ignored.
    pub color: Option<u32>,
    /// The category's name or number.
    pub category: Option<Value<'a>>,
    /// The fields' keys, each with its value if that is a literal.
    pub fields: &'a [(&'a str, Option<Value<'a>>)],
    /// Its start/end ranges are allocations, which are no time spent and get no row.
    pub is_lifetime: bool,
    /// Its events bring names of their own, each of which gets a row.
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
    /// Replaces the definition's.
    pub color: Option<u32>,
    /// Replaces the definition's.
    pub category: Option<Value<'a>>,
    /// The payload.
    pub payload: Option<Value<'a>>,
    /// The stream on whose track the event stands.
    pub stream: Option<Stream<'a>>,
    /// Arrows join the events of a process that have the same. It is the field `flow` as well.
    pub flow: Option<u64>,
    /// Further arrows, which are no fields and never join a `flow`.
    pub links: &'a [u64],
    /// The values of the definition's fields that are no literals, in order.
    pub values: &'a [Value<'a>],
    /// Fields that the definition does not have.
    pub fields: &'a [(&'a str, Value<'a>)],
}

/// How a range ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// As the program meant it to.
    Whole,
    /// It began before the recording did, or went on after it.
    Cut,
    /// Its thread or its process ended first.
    Unfinished,
}

/// A stream of the program's.
#[derive(Clone, Copy, Debug)]
pub struct Stream<'a> {
    /// Tells streams with one title apart.
    pub id: u64,
    /// Its track's name.
    pub title: &'a str,
}

/// How much device work a submission leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expects {
    /// As on a `Queue`. If none comes, it counts as never finished.
    One = 1,
    /// As a launch of a kernel or a graph. If none comes, it counts as never finished too.
    OneOrMore = 2,
    /// As a copy, or a launch that may have gone into a graph. It is forgotten when room is needed.
    Any = 3,
}

/// What a device did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum WorkKind {
    /// A kernel, or whatever was submitted to a `Queue`.
    #[default]
    Kernel = 0,
    /// A copy.
    Copy = 1,
    /// A memset.
    Memset = 2,
}

/// One finished piece of work on a device.
#[derive(Clone, Copy, Debug, Default)]
pub struct DeviceWork<'a> {
    /// Its submission's id, or 0 if it has none.
    pub id: u64,
    /// Tells the queues of a process apart.
    pub queue: u64,
    /// The name of the queue's track.
    pub queue_title: &'a str,
    /// The kernel's name.
    pub name: &'a str,
    /// What it was.
    pub kind: WorkKind,
    /// When it began, on the host's clock.
    pub begin: u64,
    /// When it ended, on the host's clock.
    pub end: u64,
    /// How much later it stands on the timeline than on its queue's own steady clock, which
    /// decides what overlaps.
    pub shift: i64,
    /// The offset between the device's clock and the host's was guessed.
    pub is_estimate: bool,
    /// The device gave no usable times. Work that ends before it begins, or at 0, is invalid too.
    pub is_invalid: bool,
    /// The executable graph whose replay it belongs to, or 0.
    pub graph: u64,
    /// The captured node that it descends from. It is 0 outside graphs, and for a replay that was
    /// timed as a whole.
    pub node: u64,
    /// Its arguments on the timeline.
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
