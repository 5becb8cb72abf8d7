//! The Payload extension: structured values on events, and the query for whether a domain is
//! enabled.

use super::extension::{Extension, call};
use super::{Blob, Domain, Tool, abi};
use std::ffi::CStr;

static PAYLOAD: Extension = Extension::new(abi::PAYLOAD_MODULE, abi::PAYLOAD_COMPAT, 0);

/// The type of a field. Every type but text takes eight bytes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the variants name their types")]
pub enum FieldType {
    U64,
    I64,
    F64,
    Bool,
    /// UTF-8 with a closing NUL. nsys decodes it only as a schema's last field.
    Text,
}

impl Tool {
    /// Returns whether the tool supports structured payloads.
    #[inline]
    pub fn has_schemas(self) -> bool {
        PAYLOAD.has(abi::SCHEMA_REGISTER)
    }

    /// Returns whether the tool records this domain. A tool without this query records all domains.
    pub fn is_enabled(self, domain: Domain) -> bool {
        call!(PAYLOAD, abi::IS_ENABLED, (domain.0 => usize) -> u8) != Some(0)
    }

    /// Returns whether the tool has the call behind [`Self::pop_with`].
    pub fn can_pop_with(self) -> bool {
        PAYLOAD.has(abi::POP_PAYLOAD)
    }

    /// Closes this thread's innermost push/pop range of `domain`, with a structured payload.
    pub fn pop_with(self, domain: Domain, blobs: &[Blob<'_>]) {
        call!(PAYLOAD, abi::POP_PAYLOAD, (domain.0 => usize, blobs.as_ptr() => *const Blob<'_>, blobs.len() => usize) -> i32);
    }

    /// Returns whether the tool has the call behind [`Self::end_with`]. nsys does not.
    pub fn can_end_with(self) -> bool {
        PAYLOAD.has(abi::END_PAYLOAD)
    }

    /// Closes the start/end range with this id, with a structured payload.
    pub fn end_with(self, domain: Domain, id: u64, blobs: &[Blob<'_>]) {
        call!(PAYLOAD, abi::END_PAYLOAD, (domain.0 => usize, id => u64, blobs.as_ptr() => *const Blob<'_>, blobs.len() => usize));
    }

    /// Registers a schema of densely packed fields, and returns its id. Returns `None` if the tool
    /// has no schemas.
    pub fn register_schema(self, domain: Domain, fields: &[(&CStr, FieldType)]) -> Option<u64> {
        let (first_name, _) = fields.first()?;
        if !self.accepts_definitions(domain, first_name) {
            return None;
        }
        let entry = |(index, (name, kind)): (usize, &(&CStr, FieldType))| {
            let (flags, kind) = match kind {
                FieldType::U64 => (0, abi::TYPE_U64),
                FieldType::I64 => (0, abi::TYPE_I64),
                FieldType::F64 => (0, abi::TYPE_F64),
                FieldType::Bool => (0, self.register_bool(domain).unwrap_or(abi::TYPE_U64)),
                FieldType::Text => (abi::ENTRY_NUL_TERMINATED, abi::TYPE_UTF8),
            };
            let (name, offset) = (name.as_ptr(), 8 * index as u64);
            abi::SchemaEntry {
                flags,
                kind,
                name,
                description: 0,
                length: 0,
                offset,
                semantics: 0,
                reserved: 0,
            }
        };
        let entries: Vec<_> = fields.iter().enumerate().map(entry).collect();
        let is_fixed = fields.iter().all(|(_, kind)| *kind != FieldType::Text);
        let attributes = abi::SchemaAttributes {
            mask: abi::SCHEMA_HAS_TYPE
                | abi::SCHEMA_HAS_ENTRIES
                | abi::SCHEMA_HAS_COUNT
                | if is_fixed { abi::SCHEMA_HAS_SIZE } else { 0 },
            name: 0,
            kind: if is_fixed {
                abi::SCHEMA_STATIC
            } else {
                abi::SCHEMA_DYNAMIC
            },
            flags: 0,
            entries: entries.as_ptr(),
            count: entries.len(),
            static_size: if is_fixed { 8 * entries.len() } else { 0 },
            pack: 0,
            id: 0,
            extension: 0,
        };
        let id = call!(PAYLOAD, abi::SCHEMA_REGISTER, (domain.0 => usize, &attributes => &abi::SchemaAttributes) -> u64);
        id.filter(|id| *id != 0)
    }

    /// Registers an enum of `false` and `true`, since NVTX has no boolean type.
    fn register_bool(self, domain: Domain) -> Option<u64> {
        let entries = [(c"false", 0), (c"true", 1)].map(|(name, value)| abi::EnumEntry {
            name: name.as_ptr(),
            value,
            is_flag: 0,
        });
        let attributes = abi::EnumAttributes {
            mask: abi::ENUM_HAS_ENTRIES | abi::ENUM_HAS_COUNT | abi::ENUM_HAS_SIZE,
            name: 0,
            entries: entries.as_ptr(),
            count: entries.len(),
            size: 8,
            id: 0,
            extension: 0,
        };
        call!(PAYLOAD, abi::ENUM_REGISTER, (domain.0 => usize, &attributes => &abi::EnumAttributes) -> u64)
            .filter(|id| *id != 0)
    }
}
