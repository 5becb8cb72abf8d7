//! The names and constant arguments of device work, each interned and encoded once.

use super::arguments::write_argument;
use super::interning::{InternedIds, Weight, intern};
use super::stencil::Stencil;
use crate::event::{Value, WorkDefinition, WorkKind};
use crate::format::{EventType, argument, event, extra, interned};
use crate::text::short_kernel_name;
use crate::wire::{Encoded, Wire};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// A [`WorkDefinition`] that one [`ThreadWriter`](crate::ThreadWriter) knows.
#[derive(Clone, Copy, Debug)]
pub struct WorkLabel(pub(super) u32);

/// What the figures need to know of a copy.
#[derive(Clone, Copy, Default)]
pub struct Transfer {
    pub bytes: u64,
    pub is_pageable: bool,
}

impl Transfer {
    /// Takes over the values of the fields `bytes` and `pageable`.
    pub fn with(mut self, fields: &[(&str, Value<'_>)]) -> Self {
        for field in fields {
            match *field {
                ("bytes", Value::U64(bytes)) => self.bytes = bytes,
                ("pageable", Value::Bool(flag)) => self.is_pageable = flag,
                _ => {}
            }
        }
        self
    }
}

/// All that is stored for a [`WorkLabel`].
pub struct WorkTemplate {
    pub name: Arc<str>,
    pub kind: WorkKind,
    /// The fields of a begin event: its type, its interned name and its constant arguments.
    pub event: Encoded,
    /// The fast path for a kernel that has nothing but these fields and a launch.
    pub stencil: Option<Stencil>,
    /// The size and the kind of host memory of a copy, as far as its constant arguments give them.
    pub transfer: Transfer,
}

/// The work labels of one writer.
#[derive(Default)]
pub struct WorkLabels {
    pub templates: Vec<WorkTemplate>,
    /// By the key that the caller has chosen.
    pub by_key: FxHashMap<u64, WorkLabel>,
    /// The labels without arguments, by their kind and name.
    pub by_name: [FxHashMap<Arc<str>, WorkLabel>; 3],
    /// The interned id of each name. Labels that differ only in their arguments share the text.
    names: FxHashMap<Arc<str>, u64>,
    keys: InternedIds,
    values: InternedIds,
    weight: Weight,
}

impl WorkLabels {
    #[inline(always)]
    pub fn template(&self, label: WorkLabel) -> &WorkTemplate {
        &self.templates[label.0 as usize]
    }

    /// Whether the labels take so much memory that they should be forgotten.
    pub fn are_many(&self) -> bool {
        self.weight.is_excessive() || self.values.weight.is_excessive()
    }

    /// Adds a label, and appends to `out` the packets of `sequence` that intern its new strings.
    /// With `shortens`, the timeline shows the name's short form before the name itself.
    pub fn define(
        &mut self,
        definition: &WorkDefinition<'_>,
        shortens: bool,
        sequence: u32,
        out: &mut Vec<u8>,
    ) -> WorkLabel {
        let (name, name_id) = match self.names.get_key_value(definition.name) {
            Some((name, id)) => (Arc::clone(name), *id),
            None => self.intern_name(definition.name, shortens, sequence, out),
        };
        let mut encoded = Vec::new();
        encoded.number(event::TYPE, EventType::Begin as u64);
        encoded.number(event::NAME_ID, name_id);
        for &(key, value) in definition.fields {
            let Value::Str(text) = value else {
                write_argument(&mut encoded, key, value);
                continue;
            };
            let mut id_of = |ids: &mut InternedIds, table, text| {
                ids.get_or_define(text, |id| {
                    intern(out, sequence, (table, id), text, &[]);
                    id
                })
            };
            let key = id_of(&mut self.keys, interned::ARGUMENT_NAME, key);
            let text = id_of(&mut self.values, interned::ARGUMENT_TEXT, text);
            encoded.message(event::ARGUMENT, |out| {
                out.number(argument::NAME_ID, key);
                out.number(argument::TEXT_ID, text);
            });
        }
        self.weight.add(encoded.len());
        self.templates.push(WorkTemplate {
            name,
            kind: definition.kind,
            event: Encoded::new(&encoded),
            stencil: Stencil::new(sequence, &encoded)
                .filter(|_| definition.kind == WorkKind::Kernel),
            transfer: Transfer::default().with(definition.fields),
        });
        WorkLabel(self.templates.len() as u32 - 1)
    }

    fn intern_name(
        &mut self,
        name: &str,
        shortens: bool,
        sequence: u32,
        out: &mut Vec<u8>,
    ) -> (Arc<str>, u64) {
        let short = shortens.then(|| short_kernel_name(name));
        let (mut shown, mut more) = (String::new(), Vec::new());
        if let Some(short) = short.filter(|short| !name.starts_with(short)) {
            shown = short + " | ";
            more.number(extra::FULL_NAME_AT, shown.len() as u64);
        }
        let (name, id) = (Arc::<str>::from(name), self.names.len() as u64 + 1);
        intern(out, sequence, (interned::NAME, id), &(shown + &name), &more);
        self.weight.add(name.len());
        self.names.insert(Arc::clone(&name), id);
        (name, id)
    }
}
