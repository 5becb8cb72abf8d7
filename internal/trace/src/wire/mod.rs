//! Encodes and decodes the few parts of protobuf that a trace needs. prost takes longer for one
//! packet than the recorder or the command may spend on a whole range.

mod read;
mod tags;
mod write;

pub use read::{Content, Malformed, Message, take_content, take_field, take_message, take_varint};
pub(crate) use tags::VARINT;
pub use tags::{bytes_tag, fixed_tag, varint_tag};
pub use write::Wire;
pub(crate) use write::{BLOCK, Encoded, widen};
