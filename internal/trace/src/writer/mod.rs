//! From events to packets.

mod arguments;
mod buffer;
mod events;
mod label;
mod lanes;
mod open_ranges;
mod pools;
mod queue_tracks;
mod queues;
mod recording;
mod sequence;
mod shapes;
mod shared;
mod thread;
mod tracks;
mod work_packets;

use crate::wire;
pub use arguments::{EndFields, write_argument};
pub use label::LabelId;
pub use recording::{Part, Process, Recording, Wanted, run_marker, run_of};
pub use shared::Shared;
pub use thread::{Thread, ThreadWriter};
