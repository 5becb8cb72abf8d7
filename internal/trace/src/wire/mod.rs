//! The few parts of protobuf's encoding that a trace needs, in both directions. prost takes longer
//! for one packet than the recorder or the command has for a whole range.

mod read;
mod write;

pub use read::{Content, Malformed, Message, take_content, take_field, take_message, take_varint};
pub use write::Wire;
pub(crate) use write::{BLOCK, Encoded, widen};

pub(crate) const VARINT: u32 = 0;
const FIXED_64: u32 = 1;
const DELIMITED: u32 = 2;
const FIXED_32: u32 = 5;

/// The tag of a field that holds a varint.
pub const fn varint_tag(field: u32) -> u64 {
    (field as u64) << 3
}

/// The tag of a field that holds bytes or a message.
pub const fn bytes_tag(field: u32) -> u64 {
    varint_tag(field) | DELIMITED as u64
}

/// The tag of a field that holds eight bytes.
pub const fn fixed_tag(field: u32) -> u64 {
    varint_tag(field) | FIXED_64 as u64
}
