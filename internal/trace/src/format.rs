//! The field numbers and constants of the file format, which docs/format.md describes. All but
//! those marked as ours are Perfetto's.

/// The format version that this release writes. A file that names none has version 1.
pub const VERSION: u64 = 3;
/// The first half of every run marker.
pub const MAGIC: u64 = u64::from_be_bytes(*b"gpu-anno");
/// The id of the wall clock.
pub const WALL_CLOCK: u64 = 1;
/// The id of a sequence's incremental clock, whose timestamps are steps of the wall clock.
pub const STEP_CLOCK: u64 = 64;
/// The bit of [`packet::FLAGS`] that makes a reader forget all that it knows of the sequence.
pub const STATE_CLEARED: u64 = 1;
/// The counter units that Perfetto has numbers for.
pub const UNITS: [&str; 3] = ["ns", "count", "bytes"];

/// The argument on the end of a range that the program left open.
pub const UNFINISHED: &str = "unfinished";
/// The value of [`UNFINISHED`] for a range that went on after the recording, in a converted profile.
pub const CUT: &str = "cut";
/// The [`extra::CAUSE`] by which earlier releases said that a file was full. The count beside it
/// was too low, and is ignored.
pub const CAUSE_LIMIT: &str = "the file reached GPU_ANNOTATE_LIMIT";

/// How completely a file covers a thread from some time on. These are the values of
/// [`extra::PAUSED`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Coverage {
    /// The file has all of the thread's events.
    Recorded = 0,
    /// The program has paused the recording, so no range begins.
    Paused = 1,
    /// The file has only the begins and ends of some long ranges, as in the time before a ring's
    /// window.
    Gap = 2,
}

impl Coverage {
    /// Decodes the number that a file stores.
    pub fn from_number(number: u64) -> Self {
        match number {
            0 => Self::Recorded,
            2 => Self::Gap,
            _ => Self::Paused,
        }
    }
}

/// The values of [`event::TYPE`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventType {
    /// A slice begins.
    Begin = 1,
    /// The track's innermost slice ends.
    End = 2,
    /// A mark or a launch.
    Instant = 3,
    /// A counter's sample.
    Counter = 4,
}

/// The values of [`extra::CALL`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallEdge {
    /// The call begins. If it has returned, the packet has its duration and its result too.
    Begin = 1,
    /// The slice ends. Only the viewer needs the packet.
    End = 2,
    /// The slice ends, and the packet has the result that the begin lacked.
    Return = 3,
}

/// The values of [`extra::TRACK_KIND`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TrackKind {
    /// A track that holds one start/end range at a time.
    Ranges = 1,
    /// A track that holds the lifetime of one tracked allocation at a time.
    Allocations = 2,
    /// A track with one thread's push/pop ranges and marks on a stream.
    Stream = 3,
    /// A track with device work of one queue.
    Queue = 4,
    /// The ranges that caused a queue's work, which only the viewer shows.
    Phases = 5,
}

/// The fields of Perfetto's `Trace`, which is the whole file.
pub mod trace {
    /// One `TracePacket`. The field is repeated.
    pub const PACKET: u32 = 1;
}

/// The fields of Perfetto's `TracePacket`.
pub mod packet {
    /// A `ClockSnapshot`, which relates clocks to each other.
    pub const CLOCK_SNAPSHOT: u32 = 6;
    /// The packet's time in nanoseconds, on its clock.
    pub const TIMESTAMP: u32 = 8;
    /// The id of the packet's sequence.
    pub const SEQUENCE: u32 = 10;
    /// The packet's `TrackEvent`.
    pub const EVENT: u32 = 11;
    /// An `InternedData` message, which defines strings for the sequence.
    pub const INTERNED: u32 = 12;
    /// The sequence flags, of which we use only [`STATE_CLEARED`](super::STATE_CLEARED).
    pub const FLAGS: u32 = 13;
    /// The id of the timestamp's clock, if that is not the sequence's default.
    pub const CLOCK: u32 = 58;
    /// A `TracePacketDefaults`, which sets the sequence's default clock and track.
    pub const DEFAULTS: u32 = 59;
    /// A `TrackDescriptor`, which describes a track.
    pub const TRACK: u32 = 60;
    /// A `TraceUuid`, which we use as the run marker.
    pub const TRACE_UUID: u32 = 89;
    /// Our own message, [`extra`](super::extra), which Perfetto skips.
    pub const EXTRA: u32 = 2026;
    /// Our own field for how long a launch, an API call or device work took. Perfetto skips it.
    pub const DURATION: u32 = 2027;
}

/// The fields of Perfetto's `TraceUuid`.
pub mod trace_uuid {
    /// The upper half, which is always [`MAGIC`](super::MAGIC).
    pub const HIGH: u32 = 1;
    /// The lower half, which identifies the run.
    pub const LOW: u32 = 2;
}

/// The fields of Perfetto's `TracePacketDefaults`.
pub mod defaults {
    /// The defaults for events: a message that holds an [`event::TRACK`](super::event::TRACK).
    pub const EVENT: u32 = 11;
    /// The id of the sequence's default clock.
    pub const CLOCK: u32 = 58;
}

/// The fields of Perfetto's `ClockSnapshot`.
pub mod snapshot {
    /// The reading of one [`clock`](super::clock). The field is repeated.
    pub const CLOCK: u32 = 1;
    /// The id of the clock that the whole trace is shown on.
    pub const PRIMARY: u32 = 2;
}

/// The fields of Perfetto's `ClockSnapshot.Clock`.
pub mod clock {
    /// The clock's id.
    pub const ID: u32 = 1;
    /// The clock's reading at the snapshot.
    pub const TIME: u32 = 2;
    /// Whether each timestamp on the clock counts from the previous one.
    pub const IS_INCREMENTAL: u32 = 3;
}

/// The fields of Perfetto's `TrackEvent`.
pub mod event {
    /// The id of the event's interned domain.
    pub const CATEGORY_ID: u32 = 3;
    /// One [`argument`](super::argument) of the event. The field is repeated.
    pub const ARGUMENT: u32 = 4;
    /// The event's [`EventType`](super::EventType).
    pub const TYPE: u32 = 9;
    /// The id of the event's interned name, which also identifies its label.
    pub const NAME_ID: u32 = 10;
    /// The uuid of the event's track, if that is not the sequence's default.
    pub const TRACK: u32 = 11;
    /// The event's name, if that is not interned.
    pub const NAME: u32 = 23;
    /// A counter's value, as an integer.
    pub const INTEGER: u32 = 30;
    /// The id of the event's interned source location, which equals that of its label's name.
    pub const LOCATION_ID: u32 = 34;
    /// A counter's value, as a double.
    pub const FLOAT: u32 = 44;
    /// An arrow's id, as a fixed64.
    pub const FLOW: u32 = 47;
}

/// The fields of Perfetto's `DebugAnnotation`, which is one argument of an event.
pub mod argument {
    /// The id of an interned key.
    pub const NAME_ID: u32 = 1;
    /// A boolean value.
    pub const BOOL: u32 = 2;
    /// An unsigned integer value.
    pub const UNSIGNED: u32 = 3;
    /// A signed integer value, in two's complement.
    pub const SIGNED: u32 = 4;
    /// A floating-point value.
    pub const FLOAT: u32 = 5;
    /// A string value.
    pub const TEXT: u32 = 6;
    /// The argument's key.
    pub const NAME: u32 = 10;
    /// The id of an interned string value.
    pub const TEXT_ID: u32 = 17;
}

/// The fields of Perfetto's `InternedData`, whose tables hold [`entry`] messages.
pub mod interned {
    /// The table of domains.
    pub const CATEGORY: u32 = 1;
    /// The table of event names and templates.
    pub const NAME: u32 = 2;
    /// An argument's key.
    pub const ARGUMENT_NAME: u32 = 3;
    /// The table of source locations.
    pub const LOCATION: u32 = 4;
    /// An argument's string value.
    pub const ARGUMENT_TEXT: u32 = 29;
}

/// The fields of one entry in a table of `InternedData`.
pub mod entry {
    /// The entry's id on its sequence.
    pub const ID: u32 = 1;
    /// The interned string, or a source location's file.
    pub const TEXT: u32 = 2;
    /// A source location's line.
    pub const LINE: u32 = 4;
}

/// The fields of Perfetto's `TrackDescriptor`.
pub mod track {
    /// The track's id.
    pub const UUID: u32 = 1;
    /// The track's title.
    pub const NAME: u32 = 2;
    /// The [`process`](super::process) whose track this is.
    pub const PROCESS: u32 = 3;
    /// The [`thread`](super::thread) whose track this is.
    pub const THREAD: u32 = 4;
    /// The uuid of the parent track, which is the process's.
    pub const PARENT: u32 = 5;
    /// The [`counter`](super::counter) whose track this is.
    pub const COUNTER: u32 = 8;
    /// Makes the viewer pack the track together with others of the same name (1) or merge key (3).
    pub const MERGE: u32 = 15;
    /// The key by which the viewer packs tracks together.
    pub const MERGE_KEY: u32 = 16;
}

/// The fields of Perfetto's `ProcessDescriptor`.
pub mod process {
    /// The process id, with the rank's offset.
    pub const PID: u32 = 1;
    /// The process's title.
    pub const NAME: u32 = 6;
}

/// The fields of Perfetto's `ThreadDescriptor`.
pub mod thread {
    /// The process's id, with the rank's offset.
    pub const PID: u32 = 1;
    /// The thread's id, with the rank's offset.
    pub const TID: u32 = 2;
    /// The thread's name.
    pub const NAME: u32 = 5;
}

/// The fields of Perfetto's `CounterDescriptor`.
pub mod counter {
    /// The counter's unit, as one more than its index in [`UNITS`](super::UNITS).
    pub const UNIT: u32 = 3;
    /// The name of a unit that Perfetto has no number for.
    pub const UNIT_NAME: u32 = 6;
}

/// The fields of our own message in a packet. docs/format.md says which packets have which.
pub mod extra {
    /// The format's version.
    pub const VERSION: u32 = 1;
    /// The process's rank.
    pub const RANK: u32 = 2;
    /// A wall-clock time, for a packet that has no event.
    pub const TIME: u32 = 3;
    /// The id of the label that the packet defines or its event belongs to.
    pub const LABEL: u32 = 4;
    /// The label's origin.
    pub const ORIGIN: u32 = 5;
    /// Marks an interned label whose events each get the row of their own name.
    pub const IS_UNNAMED: u32 = 6;
    /// The [`TrackKind`](super::TrackKind) of the track that the packet describes.
    pub const TRACK_KIND: u32 = 7;
    /// A counter's domain.
    pub const DOMAIN: u32 = 8;
    /// A counter's name.
    pub const NAME: u32 = 9;
    /// The begin time of the start/end range that this event ends.
    pub const BEGAN: u32 = 10;
    /// The thread's [`Coverage`](super::Coverage) from [`TIME`] on.
    pub const PAUSED: u32 = 11;
    /// How many events were lost.
    pub const LOST: u32 = 12;
    /// Why the [`LOST`] events were lost.
    pub const CAUSE: u32 = 13;
    /// Marks the packet that ends a recording cleanly.
    pub const CLOSED: u32 = 14;
    /// In version 2, the id of a launch that expects one piece of work.
    pub const SUBMITTED: u32 = 15;
    /// In version 2, the id of a launch that expects any amount of work.
    pub const LAUNCHED: u32 = 16;
    /// The id of a submission whose work will not come.
    pub const ABANDONED: u32 = 17;
    /// The launch id, or 0, of invalid device work. Version 2 has it on valid work too.
    pub const WORK: u32 = 18;
    /// In version 2, how long device work ran.
    pub const DURATION: u32 = 19;
    /// The [`WorkKind`](crate::WorkKind) of device work that is not a kernel.
    pub const WORK_KIND: u32 = 20;
    /// Marks device work whose place on the host's clock was estimated.
    pub const IS_ESTIMATE: u32 = 21;
    /// The id of the queue whose track the packet describes.
    pub const QUEUE: u32 = 22;
    /// Marks the last packet of a sequence.
    pub const THREAD_ENDED: u32 = 23;
    /// An id that is the same in all files of one process.
    pub const PROCESS_ID: u32 = 24;
    /// An id that is the same in all files that one copy of the crate has written in a process.
    pub const COPY_ID: u32 = 25;
    /// What was added to the system's steady clock to get this file's wall-clock times.
    pub const CLOCK_OFFSET: u32 = 27;
    /// How many ranks the job has.
    pub const RANKS: u32 = 28;
    /// Marks a capture, which lacks the ranges that began before it. In a converted profile, the
    /// value is the number of its captures.
    pub const IS_CAPTURE: u32 = 29;
    /// Marks a file that reached its size limit while the process went on.
    pub const ENDS_EARLY: u32 = 30;
    /// The time from which the threads that have left the ring completely had no more events.
    pub const DROPPED_UNTIL: u32 = 31;
    /// The id of a submission that the device got at [`TIME`].
    pub const HANDED_OVER: u32 = 40;
    /// How much later work is on the timeline than on its queue's own clock, in two's complement.
    pub const SHIFT: u32 = 41;
    /// In version 2, the id of a launch that expects at least one piece of work.
    pub const LAUNCHED_SOME: u32 = 42;
    /// Marks an interned label as that of a `per_poll` function.
    pub const IS_POLLED: u32 = 43;
    /// Marks an interned name as that of a launch. The value is an [`Expects`](crate::Expects).
    pub const EXPECTS: u32 = 44;
    /// The name of the kernel that launches with this interned name start.
    pub const KERNEL: u32 = 45;
    /// The byte offset of a kernel's full name in its interned name, after the short form.
    pub const FULL_NAME_AT: u32 = 46;
    /// The executable graph whose replay device work belongs to.
    pub const GRAPH: u32 = 47;
    /// The captured graph node that device work descends from.
    pub const NODE: u32 = 48;
    /// Marks the begin or the end of an API call's slice. The value is a [`CallEdge`](super::CallEdge).
    pub const CALL: u32 = 49;
    /// Marks an API call as one that always waits for the device.
    pub const IS_SYNCHRONIZING: u32 = 50;
    /// The error code that an API call returned.
    pub const ERROR: u32 = 51;
    /// The id of the launch that an API call or a memory operation belongs to.
    pub const LAUNCH: u32 = 52;
    /// The id of a graph node that was captured.
    pub const CAPTURED: u32 = 53;
    /// When the capture of a [`CAPTURED`] node began.
    pub const CAPTURE_BEGAN: u32 = 54;
    /// A `TrackEvent` that names one range of a node which was captured before the recording began.
    pub const CAPTURED_IN: u32 = 55;
    /// The number of bytes of device memory that were allocated.
    pub const ALLOCATED: u32 = 56;
    /// The number of bytes of device memory that were released.
    pub const RELEASED: u32 = 57;
    /// The address of device memory.
    pub const ADDRESS: u32 = 58;
    /// The name of the device that a queue or a memory operation belongs to.
    pub const DEVICE_NAME: u32 = 59;
    /// A number that is equal in all files that identify the same device.
    pub const DEVICE_SCOPE: u32 = 60;
    /// A sentence for the report.
    pub const NOTE: u32 = 61;
    /// How many later pushes stay open at this pop.
    pub const BENEATH: u32 = 62;
    /// Marks a converted profile. The value was added to its process and thread ids.
    pub const ID_OFFSET: u32 = 63;
    /// Marks a converted profile that does not say whether its process ended cleanly.
    pub const HAS_UNKNOWN_END: u32 = 64;
}
