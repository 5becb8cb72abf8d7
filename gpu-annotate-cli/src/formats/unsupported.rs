//! Files that are often mistaken for recordings, and what to tell the user about each.

use super::perfetto;
use crate::io::input::Input;
use crate::model::Problem;

/// The first bytes of a kind of file, and the cause and the fix.
const SIGNATURES: [(&[u8], &str); 6] = [
    (b"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first"),
    (b"\xfd7zXZ", "compressed with xz; unpack it first"),
    (b"BZh", "compressed with bzip2; unpack it first"),
    (b"\x04\x22\x4d\x18", "compressed with lz4; unpack it first"),
    (b"PK\x03\x04", "a zip archive; unpack it first"),
    (b"version https://git-lfs", "a Git LFS pointer, not a trace"),
];

/// Explains a file that no format has detected, if its first bytes show what it is.
pub fn problem(input: &Input) -> Option<Problem> {
    let head = &input.head;
    let known = SIGNATURES.iter().find(|(magic, _)| head.starts_with(magic));
    let cause = if let Some((_, cause)) = known {
        cause
    } else if head.is_empty() {
        return Some(Problem::note(&input.path, "the file is empty"));
    } else if head.get(257..262) == Some(b"ustar") {
        "a tar archive; unpack it first"
    } else if is_saved_report(input) {
        "a saved report in JSON, not a trace; only `diff` reads those"
    } else if is_json(input) {
        "another tool's JSON, such as a trace of PyTorch or Chrome, which is not read; \
         record with `gpu-annotate run` or with nsys"
    } else if perfetto::is_other_protobuf(input) {
        "not a format that we read (it may be an .xplane.pb of JAX or TensorFlow); \
         record with `gpu-annotate run` or with nsys"
    } else {
        return None;
    };
    Some(Problem::bad_input(&input.path, cause))
}

/// Whether a file begins like JSON, in UTF-8 or, after a byte order mark, in UTF-16.
pub fn is_json(input: &Input) -> bool {
    let (text, ..) = encoding_rs::UTF_8.decode(&input.head);
    let opens_like_json = text.trim_start().starts_with(['{', '[']);
    opens_like_json && !text.contains(|c: char| c.is_control() && !c.is_whitespace())
}

/// Whether a file begins like the output of `report --format json`.
fn is_saved_report(input: &Input) -> bool {
    let (text, ..) = encoding_rs::UTF_8.decode(&input.head);
    let compact: String = text.split_whitespace().collect();
    compact.starts_with("{\"version\":")
}
