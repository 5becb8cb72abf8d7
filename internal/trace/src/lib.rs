//! The trace format and the figures of [gpu-annotate](https://docs.rs/gpu-annotate). Depend on that
//! crate instead: this one changes with every release.
//!
//! The recorder gives each thread's events to a [`ThreadWriter`], which makes packets and feeds a
//! [`ThreadFigures`]. The command feeds the same accumulator from a file, and joins device work by
//! itself. All times are nanoseconds on the wall clock, and never decrease on a thread.
//!
//! ```
//! use gpu_annotate_trace::{Key, Options, ThreadFigures};
//!
//! let mut thread = ThreadFigures::new(Options::default());
//! let step = thread.row(&Key { name: "step".into(), ..Key::default() });
//! thread.push(100, step);
//! thread.pop(350);
//! assert_eq!(thread.figures().report().rows[0].total, 250);
//! ```

#![forbid(unsafe_code)]

mod arguments;
mod event;
mod figures;
pub mod format;
mod generations;
pub mod naming;
mod report;
pub mod text;
pub mod wire;
mod writer;

pub use arguments::{find_argument, read_arguments, read_value};
pub use event::{
    ApiCall, Definition, Details, DeviceIdentity, DeviceMemory, DeviceWork, End, Expects,
    LaunchDefinition, Number, QueueDefinition, Stream, Value, WorkDefinition, WorkKind, WorkTimes,
};
pub use figures::{
    Backlog, BranchId, Caveats, DROPPED_THREADS, DeviceFigures, DeviceTime, Durations, Figures,
    Key, LaunchedWork, Options, OwnCopy, ROOT, RowId, SLOW_CALL_NS, ThreadFigures, wait_end,
};
pub use report::{
    AllocationRow, CounterRow, CudaRows, FailureRow, KernelRow, Node, PeakRow, QueueRow, Report,
    Row, RowKind, WaitRow,
};
pub use writer::{
    EndFields, LabelId, LaunchLabel, PartHeader, ProcessHeader, QueueId, Recording, Shared, Thread,
    ThreadWriter, Wanted, WorkLabel, run_marker, run_of, write_argument,
};
