//! The Payload extension, decoded as nsys does.

use crate::Function;
use crate::handles::{Domain, Owner, is_untraced_child, name};
use crate::log::{log, text};
use std::ffi::{CStr, c_char};
use std::slice::from_raw_parts;

/// Maximum size of a schema or a counter. nsys aborts at a larger one.
pub const LARGEST_DEFINITION: usize = 64 << 10;

pub const TYPE_I64: u64 = 17;
const TYPE_U64: u64 = 18;
pub const TYPE_F64: u64 = 20;
const TYPE_TEXT: u64 = 76;
/// The id of every enum, since the client has just one, for `bool`.
const TYPE_BOOL: u64 = 1 << 32;

#[repr(C)]
struct Entry {
    flags: u64,
    kind: u64,
    name: *const c_char,
    description_and_length: [u64; 2],
    offset: usize,
    rest: [usize; 2],
}

#[repr(C)]
struct SchemaAttributes {
    mask_name_type_and_flags: [u64; 4],
    entries: *const Entry,
    count: usize,
}

struct Field {
    name: String,
    kind: u64,
    offset: usize,
}

struct Schema {
    owner: Owner,
    fields: Vec<Field>,
}

#[repr(C)]
pub struct Blob {
    schema: &'static Schema,
    size: usize,
    bytes: *const u8,
}

extern "C" fn register_schema(domain: Domain, schema: &SchemaAttributes) -> &'static Schema {
    assert!(!is_untraced_child(), "nsys aborts at a child's schema");
    // SAFETY: the client passes that many entries.
    let entries = unsafe { from_raw_parts(schema.entries, schema.count) };
    let field = |entry: &Entry| Field {
        // SAFETY: the client passes a C string.
        name: unsafe { text(entry.name) },
        kind: entry.kind,
        offset: entry.offset,
    };
    let fields: Vec<_> = entries.iter().map(field).collect();
    let (_, all_but_last) = fields.split_last().unwrap();
    let loses_fields = all_but_last.iter().any(|field| field.kind == TYPE_TEXT);
    assert!(!loses_fields, "nsys decodes text only as the last field");
    let names: Vec<_> = fields.iter().map(|field| field.name.as_str()).collect();
    assert!(names.concat().len() + size_of_val(entries) <= LARGEST_DEFINITION);
    log("schema", 0, name(domain), &names.join(" "));
    let owner = Owner::new(domain);
    Box::leak(Box::new(Schema { owner, fields }))
}

extern "C" fn register_enum(_: Domain, _: usize) -> u64 {
    assert!(!is_untraced_child(), "nsys aborts at a child's schema");
    TYPE_BOOL
}

fn decode(kind: u64, bytes: &[u8]) -> String {
    let word = || *bytes.first_chunk::<8>().unwrap();
    match kind {
        TYPE_I64 => i64::from_ne_bytes(word()).to_string(),
        TYPE_U64 => u64::from_ne_bytes(word()).to_string(),
        TYPE_F64 => f64::from_ne_bytes(word()).to_string(),
        TYPE_BOOL => ["false", "true"][u64::from_ne_bytes(word()) as usize].into(),
        TYPE_TEXT => CStr::from_bytes_with_nul(bytes)
            .unwrap()
            .to_str()
            .unwrap()
            .into(),
        other => panic!("field type {other}"),
    }
}

/// Logs the fields as `a=1 b=two`, and returns the blobs' total size.
pub fn log_fields(domain: Domain, blobs: &[Blob]) -> usize {
    let mut values = Vec::new();
    for blob in blobs {
        blob.schema.owner.assert_is(domain);
        // SAFETY: the client passes that many bytes.
        let bytes = unsafe { from_raw_parts(blob.bytes, blob.size) };
        for field in &blob.schema.fields {
            let value = decode(field.kind, &bytes[field.offset..]);
            values.push(format!("{}={value}", field.name));
        }
    }
    log("fields", 0, name(domain), &values.join(" "));
    blobs.iter().map(|blob| blob.size).sum()
}

pub fn slots() -> Vec<(usize, Function)> {
    vec![(0, register_schema as _), (1, register_enum as _)]
}
