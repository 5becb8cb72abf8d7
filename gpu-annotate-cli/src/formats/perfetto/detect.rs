//! Recognises Perfetto traces by their first bytes.

use super::packet::Packet;
use super::stream::PACKET_TAG;
use crate::io::input::Input;
use gpu_annotate_trace::wire::take_varint;

/// Whether a file is a Perfetto trace, of ours or of another tool's.
pub fn is_trace(input: &Input) -> bool {
    is_ours(input) || is_perfetto(input) || follows_a_stump(input)
}

/// Whether a trace of ours begins after the first bytes of one that was cut, as `cat` may join them.
fn follows_a_stump(input: &Input) -> bool {
    let head = &input.head;
    let has_marker_at = |at: usize| gpu_annotate_trace::run_of(&head[at..]).is_some();
    head.starts_with(&[PACKET_TAG]) && (1..head.len()).any(has_marker_at)
}

/// Whether a file begins with our run marker, or ends inside one.
pub fn is_ours(input: &Input) -> bool {
    let begins_like_a_marker = matches!(input.head[..], [0x0a, ..0x20] | [0x0a, _, 0xca, ..]);
    let is_stump = begins_like_a_marker && input.head.len() < 32 && !is_other_protobuf(input);
    is_stump || gpu_annotate_trace::run_of(&input.head).is_some()
}

/// Whether a file begins with a packet of any tool's.
pub fn is_perfetto(input: &Input) -> bool {
    first_message(input).is_some_and(|(start, length)| {
        let whole = start.get(..length);
        !is_other_protobuf(input) && whole.is_none_or(|bytes| Packet::parse(bytes).is_ok())
    })
}

/// Whether a file is a list of protobuf messages, as a trace is, but they are no packets.
///
/// Most messages begin with their field 1 or 2, as a number or a string. In a packet those two fields
/// are rare, and hold messages, which in turn begin with their own field 1 or 2.
pub fn is_other_protobuf(input: &Input) -> bool {
    const NUMBER_TAGS: [u8; 2] = [0x08, 0x10];
    const BYTES_TAGS: [u8; 2] = [0x0a, 0x12];
    let Some(([tag, rest @ ..], _)) = first_message(input) else {
        return false;
    };
    let mut content = rest;
    let is_low_tag = |tag| NUMBER_TAGS.contains(tag) || BYTES_TAGS.contains(tag);
    let holds_message = BYTES_TAGS.contains(tag)
        && take_varint(&mut content).is_ok()
        && content.first().is_none_or(is_low_tag);
    is_low_tag(tag) && !holds_message
}

/// The first bytes of a binary file's first field 1, and that field's whole length.
fn first_message(input: &Input) -> Option<(&[u8], usize)> {
    let is_text = |byte: &u8| *byte >= b' ' || byte.is_ascii_whitespace();
    let mut rest = input.head.strip_prefix(&[PACKET_TAG])?;
    let length = take_varint(&mut rest).ok()? as usize;
    (!input.head.iter().all(is_text)).then(|| (&rest[..length.min(rest.len())], length))
}
