//! The numbers of the file format, which docs/format.md describes. All but [`extra`] are Perfetto's.

/// The version that this release writes. A file that names none has version 1.
pub const VERSION: u64 = 3;
/// The first half of every run marker.
pub const MAGIC: u64 = u64::from_be_bytes(*b"gpu-anno");
/// The id of the wall clock.
pub const WALL_CLOCK: u64 = 1;
/// The id of a sequence's own clock, which counts the wall clock in steps.
pub const STEP_CLOCK: u64 = 64;
/// The bit of [`packet::FLAGS`] that makes a reader forget all that it knows of the sequence.
pub const STATE_CLEARED: u64 = 1;
/// The units that Perfetto has numbers for.
pub const UNITS: [&str; 3] = ["ns", "count", "bytes"];

/// The argument on the end of a range that the program left open.
pub const UNFINISHED: &str = "unfinished";
/// The value of [`UNFINISHED`] for a range that went on after the recording, in a converted profile.
pub const CUT: &str = "cut";
/// The [`extra::CAUSE`] by which earlier releases said that a file was full. Their count was too low.
pub const CAUSE_LIMIT: &str = "the file reached GPU_ANNOTATE_LIMIT";

/// The values of [`extra::PAUSED`]: what the file knows of a thread from then on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Coverage {
    /// All of its events.
    Recorded = 0,
    /// The program has paused, so nothing begins.
    Paused = 1,
    /// Only the begins and ends of some long ranges, as before what a ring still holds.
    Gap = 2,
}

impl Coverage {
    /// From its number in a file.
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
    /// A mark or a submission.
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
    /// Start/end ranges, one after the other.
    Ranges = 1,
    /// Allocations, one after the other.
    Allocations = 2,
    /// One thread's push/pop ranges and marks on a stream.
    Stream = 3,
    /// Device work, one piece after the other.
    Queue = 4,
    /// The ranges that caused a queue's work, which only the viewer shows.
    Phases = 5,
}

/// The file.
pub mod trace {
    /// A `TracePacket`.
    pub const PACKET: u32 = 1;
}

/// `TracePacket`.
pub mod packet {
    /// A `ClockSnapshot`.
    pub const CLOCK_SNAPSHOT: u32 = 6;
    /// Nanoseconds on the packet's clock.
    pub const TIMESTAMP: u32 = 8;
    /// The sequence's id.
    pub const SEQUENCE: u32 = 10;
    /// A `TrackEvent`.
    pub const EVENT: u32 = 11;
    /// An `InternedData`.
    pub const INTERNED: u32 = 12;
    /// Bit 0 begins the sequence anew.
    pub const FLAGS: u32 = 13;
    /// The clock's id, if it is not the sequence's own.
    pub const CLOCK: u32 = 58;
    /// A `TracePacketDefaults`.
    pub const DEFAULTS: u32 = 59;
    /// A `TrackDescriptor`.
    pub const TRACK: u32 = 60;
    /// A `TraceUuid`: the run marker.
    pub const TRACE_UUID: u32 = 89;
    /// Our own message, [`extra`](super::extra), which Perfetto skips.
    pub const EXTRA: u32 = 2026;
    /// Our own field for how long a launch, an API call or device work took. Perfetto skips it.
    pub const DURATION: u32 = 2027;
}

/// `TraceUuid`.
pub mod trace_uuid {
    /// [`MAGIC`](super::MAGIC).
    pub const HIGH: u32 = 1;
    /// The run.
    pub const LOW: u32 = 2;
}

/// `TracePacketDefaults`.
pub mod defaults {
    /// A message that holds an [`event::TRACK`](super::event::TRACK).
    pub const EVENT: u32 = 11;
    /// The id of the sequence's clock.
    pub const CLOCK: u32 = 58;
}

/// `ClockSnapshot`.
pub mod snapshot {
    /// A [`clock`](super::clock).
    pub const CLOCK: u32 = 1;
    /// The id of the trace's clock.
    pub const PRIMARY: u32 = 2;
}

/// `ClockSnapshot.Clock`.
pub mod clock {
    /// Which clock.
    pub const ID: u32 = 1;
    /// Its reading.
    pub const TIME: u32 = 2;
    /// Its timestamps count from the one before.
    pub const IS_INCREMENTAL: u32 = 3;
}

/// `TrackEvent`.
pub mod event {
    /// The interned domain.
    pub const CATEGORY_ID: u32 = 3;
    /// An [`argument`](super::argument).
    pub const ARGUMENT: u32 = 4;
    /// An [`EventType`](super::EventType).
    pub const TYPE: u32 = 9;
    /// The interned name: the label's id.
    pub const NAME_ID: u32 = 10;
    /// The track's uuid, if it is not the thread's.
    pub const TRACK: u32 = 11;
    /// A name that is not interned.
    pub const NAME: u32 = 23;
    /// A counter's value.
    pub const INTEGER: u32 = 30;
    /// The interned location: the label's id.
    pub const LOCATION_ID: u32 = 34;
    /// A counter's value, as a double.
    pub const FLOAT: u32 = 44;
    /// An arrow's id, as a fixed64.
    pub const FLOW: u32 = 47;
}

/// `DebugAnnotation`.
pub mod argument {
    /// The id of an interned key.
    pub const NAME_ID: u32 = 1;
    /// A flag.
    pub const BOOL: u32 = 2;
    /// An integer.
    pub const UNSIGNED: u32 = 3;
    /// An integer in two's complement.
    pub const SIGNED: u32 = 4;
    /// A double.
    pub const FLOAT: u32 = 5;
    /// A string.
    pub const TEXT: u32 = 6;
    /// The key.
    pub const NAME: u32 = 10;
    /// The id of an interned string value.
    pub const TEXT_ID: u32 = 17;
}

/// `InternedData`, whose tables hold [`entry`] messages.
pub mod interned {
    /// A domain.
    pub const CATEGORY: u32 = 1;
    /// A label's name or template.
    pub const NAME: u32 = 2;
    /// An argument's key.
    pub const ARGUMENT_NAME: u32 = 3;
    /// A label's file and line.
    pub const LOCATION: u32 = 4;
    /// An argument's string value.
    pub const ARGUMENT_TEXT: u32 = 29;
}

/// An entry of `InternedData`.
pub mod entry {
    /// Its id on this sequence.
    pub const ID: u32 = 1;
    /// The name or the file.
    pub const TEXT: u32 = 2;
    /// The line.
    pub const LINE: u32 = 4;
}

/// `TrackDescriptor`.
pub mod track {
    /// Its id.
    pub const UUID: u32 = 1;
    /// Its title.
    pub const NAME: u32 = 2;
    /// A [`process`](super::process).
    pub const PROCESS: u32 = 3;
    /// A [`thread`](super::thread).
    pub const THREAD: u32 = 4;
    /// The uuid of the process's track.
    pub const PARENT: u32 = 5;
    /// A [`counter`](super::counter).
    pub const COUNTER: u32 = 8;
    /// The viewer packs it with tracks of the same name (1) or key (3).
    pub const MERGE: u32 = 15;
    /// That key.
    pub const MERGE_KEY: u32 = 16;
}

/// `ProcessDescriptor`.
pub mod process {
    /// The id, with the rank's offset.
    pub const PID: u32 = 1;
    /// The title.
    pub const NAME: u32 = 6;
}

/// `ThreadDescriptor`.
pub mod thread {
    /// The process's id, with the rank's offset.
    pub const PID: u32 = 1;
    /// The thread's id, with the rank's offset.
    pub const TID: u32 = 2;
    /// Its name.
    pub const NAME: u32 = 5;
}

/// `CounterDescriptor`.
pub mod counter {
    /// One more than an index into [`UNITS`](super::UNITS).
    pub const UNIT: u32 = 3;
    /// Any other unit.
    pub const UNIT_NAME: u32 = 6;
}

/// Our own message in a packet. docs/format.md says which packets have which fields.
pub mod extra {
    /// The format's version.
    pub const VERSION: u32 = 1;
    /// The process's rank.
    pub const RANK: u32 = 2;
    /// A wall-clock time, for a packet that has no event.
    pub const TIME: u32 = 3;
    /// A label's id.
    pub const LABEL: u32 = 4;
    /// The label's origin.
    pub const ORIGIN: u32 = 5;
    /// Each name of the label's events has a row.
    pub const IS_UNNAMED: u32 = 6;
    /// A [`TrackKind`](super::TrackKind).
    pub const TRACK_KIND: u32 = 7;
    /// A counter's domain.
    pub const DOMAIN: u32 = 8;
    /// A counter's name.
    pub const NAME: u32 = 9;
    /// When the start/end range began that this event ends.
    pub const BEGAN: u32 = 10;
    /// A [`Coverage`](super::Coverage).
    pub const PAUSED: u32 = 11;
    /// How many events were lost.
    pub const LOST: u32 = 12;
    /// Why they were.
    pub const CAUSE: u32 = 13;
    /// The recording ended as it should.
    pub const CLOSED: u32 = 14;
    /// The id of a submission that expects one piece of work.
    pub const SUBMITTED: u32 = 15;
    /// The id of a submission that expects any number.
    pub const LAUNCHED: u32 = 16;
    /// The id of a submission whose work will not come.
    pub const ABANDONED: u32 = 17;
    /// This is device work, of the submission with this id, or 0.
    pub const WORK: u32 = 18;
    /// How long the work ran. Invalid work has none.
    pub const DURATION: u32 = 19;
    /// A [`WorkKind`](crate::WorkKind).
    pub const WORK_KIND: u32 = 20;
    /// The work's place on the host's clock was guessed.
    pub const IS_ESTIMATE: u32 = 21;
    /// The id of a track's queue.
    pub const QUEUE: u32 = 22;
    /// The sequence has no further packets.
    pub const THREAD_ENDED: u32 = 23;
    /// The same in all files of one process.
    pub const PROCESS_ID: u32 = 24;
    /// The same in all files that one copy of the crate has written in that process.
    pub const COPY_ID: u32 = 25;
    /// What was added to the system's steady clock to get this file's wall-clock times.
    pub const CLOCK_OFFSET: u32 = 27;
    /// How many ranks the job has.
    pub const RANKS: u32 = 28;
    /// The file is a capture, which lacks what began before it.
    pub const IS_CAPTURE: u32 = 29;
    /// The file is full, and the process went on.
    pub const ENDS_EARLY: u32 = 30;
    /// The threads that have left the ring altogether had no event from this time on.
    pub const DROPPED_UNTIL: u32 = 31;
    /// The id of a submission that the device got at [`TIME`].
    pub const HANDED_OVER: u32 = 40;
    /// How much later work stands than on its queue's own clock, in two's complement.
    pub const SHIFT: u32 = 41;
    /// As [`LAUNCHED`], where some work must follow.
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
    /// What was added to the process and thread ids of a converted profile. A reader subtracts it.
    pub const ID_OFFSET: u32 = 63;
    /// Marks a converted profile that does not say whether its process ended cleanly.
    pub const HAS_UNKNOWN_END: u32 = 64;
}
