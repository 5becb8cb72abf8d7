//! Encoding of fields as NVTX structured payloads.
//!
//! nsys decodes a string only if it is the last field of its schema. So the first blob holds all
//! numbers and one string, and each further string has a blob of its own.

use super::fields::{Field, type_of};
use super::handles;
use gpu_annotate_core::labels::cached::Cached;
use gpu_annotate_core::labels::domain::DomainEntry;
use gpu_annotate_core::lock::Lock;
use gpu_annotate_core::map::{self, Map};
use gpu_annotate_core::sync::slot::Slot;
use gpu_annotate_sys::nvtx::{Blob, Domain, FieldType, Tool};
use gpu_annotate_types::value::Value;
use smallvec::SmallVec;
use std::ffi::CString;

type Bytes = SmallVec<[u8; 512]>;

/// The keys and types of an event's fields in one domain, with the schemas that encode them.
pub struct Shape {
    domain: &'static DomainEntry,
    fields: Vec<(CString, FieldType)>,
    schemas: Vec<Schema>,
}

/// The layout of one blob.
struct Schema {
    /// The indices of the blob's fields in the shape.
    members: Vec<usize>,
    id: Cached,
}

/// A lock-free cache of a label's latest shapes, indexed by the number of fields.
pub struct RecentShapes([Slot<Shape>; 4]);

impl RecentShapes {
    pub fn new() -> Self {
        Self(std::array::from_fn(|_| Slot::empty()))
    }

    pub fn get(&self, domain: &'static DomainEntry, fields: &[Field<'_>]) -> &'static Shape {
        let slot = &self.0[fields.len() % self.0.len()];
        match slot.get() {
            Some(shape) if shape.describes(fields) => shape,
            _ => {
                let shape = Shape::shared(domain, fields);
                slot.set(shape);
                shape
            }
        }
    }
}

impl Shape {
    #[cold]
    fn shared(domain: &'static DomainEntry, fields: &[Field<'_>]) -> &'static Self {
        static SHAPES: Lock<Map<Box<[u8]>, &'static Shape>> = Lock::new(map::empty());
        let mut signature = Bytes::from_slice(&domain.id.to_ne_bytes());
        for (key, value) in fields {
            signature.extend_from_slice(key.to_bytes_with_nul());
            signature.push(type_of(value) as u8);
        }
        SHAPES.with(|shapes| {
            if let Some(shape) = shapes.get(signature.as_slice()) {
                return *shape;
            }
            let shape: &Self = Box::leak(Box::new(Self::new(domain, fields)));
            shapes.insert(signature.as_slice().into(), shape);
            shape
        })
    }

    fn new(domain: &'static DomainEntry, fields: &[Field<'_>]) -> Self {
        let is_text = |index: &usize| type_of(&fields[*index].1) == FieldType::Text;
        let (texts, mut indices): (Vec<_>, Vec<_>) = (0..fields.len()).partition(is_text);
        indices.extend(texts);
        let schemas = indices.split_inclusive(is_text).map(|members| Schema {
            members: members.into(),
            id: Cached::default(),
        });
        let keys_and_types = fields
            .iter()
            .map(|(key, value)| ((*key).into(), type_of(value)));
        Self {
            domain,
            fields: keys_and_types.collect(),
            schemas: schemas.collect(),
        }
    }

    fn describes(&self, fields: &[Field<'_>]) -> bool {
        let mut pairs = self.fields.iter().zip(fields);
        self.fields.len() == fields.len()
            && pairs
                .all(|((key, kind), (other, value))| *kind == type_of(value) && **key == **other)
    }

    /// Encodes `fields`, which must have this shape, and passes the blobs to `send`. Passes `None`
    /// if the tool refuses a schema.
    pub fn with_blobs<R>(
        &self,
        tool: Tool,
        domain: Domain,
        fields: &[Field<'_>],
        send: impl FnOnce(Option<&[Blob<'_>]>) -> R,
    ) -> R {
        let mut bytes = Bytes::new();
        let mut parts = SmallVec::<[_; 8]>::new();
        for schema in &self.schemas {
            let id = handles::cached(&schema.id, self.domain, || {
                self.register(tool, domain, schema)
            });
            if id == 0 {
                return send(None);
            }
            let start = bytes.len();
            for index in &schema.members {
                encode(fields[*index].1, &mut bytes);
            }
            parts.push((id, start..bytes.len()));
        }
        let mut blobs = SmallVec::<[_; 8]>::new();
        for (id, range) in &parts {
            // SAFETY: each schema was registered for the fields whose bytes it gets.
            blobs.push(unsafe { Blob::new(*id, &bytes[range.clone()]) });
        }
        send(Some(&blobs))
    }

    fn register(&self, tool: Tool, domain: Domain, schema: &Schema) -> u64 {
        let members = schema.members.iter().map(|index| &self.fields[*index]);
        let members: Vec<_> = members.map(|(key, kind)| (key.as_c_str(), *kind)).collect();
        tool.register_schema(domain, &members).unwrap_or(0)
    }
}

fn encode(value: Value<'_>, bytes: &mut Bytes) {
    let word = match value {
        Value::U64(number) => number,
        Value::I64(number) => number as u64,
        Value::F64(number) => number.to_bits(),
        Value::Bool(flag) => flag.into(),
        Value::Str(text) => {
            bytes.extend_from_slice(text.as_bytes());
            return bytes.push(0);
        }
    };
    bytes.extend_from_slice(&word.to_ne_bytes());
}
