//! Protobuf's wire types, and the tags that combine one with a field number.

pub const VARINT: u32 = 0;
pub const FIXED_64: u32 = 1;
pub const DELIMITED: u32 = 2;
pub const FIXED_32: u32 = 5;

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
