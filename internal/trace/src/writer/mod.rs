//! Encodes each thread's events as Perfetto packets, and feeds them to the figures.

mod arguments;
mod buffer;
mod calls;
mod device_events;
mod events;
mod interning;
mod label;
mod lanes;
mod launches;
mod open_ranges;
mod phase_tracks;
mod phases;
mod pools;
mod queue_tracks;
mod recording;
mod sequence;
mod shapes;
mod shared;
mod slices;
mod stencil;
mod thread;
mod tracks;
mod work;
mod work_labels;
mod work_packets;

pub use arguments::{EndFields, write_argument};
pub use label::LabelId;
pub use launches::LaunchLabel;
pub use recording::{PartHeader, ProcessHeader, Recording, Wanted, run_marker, run_of};
pub use shared::Shared;
pub use thread::{Thread, ThreadWriter};
pub use work::QueueId;
pub use work_labels::WorkLabel;
