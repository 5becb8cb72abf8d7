//! What a range or a mark is called, and what it carries.

use super::fields::Fields;
use foldhash::HashMap;
use std::borrow::Cow;
use std::hash::BuildHasher;
use std::sync::{LazyLock, Mutex};

/// The static part of an annotation. Labels are interned, so all files share one instance of each.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Label {
    /// The number that [`intern`](Self::intern) assigns. Two labels have the same id only if they are
    /// equal.
    pub id: u32,
    /// The domain's name, which is empty for the default domain.
    pub domain: String,
    /// The name, or the template of a formatted one.
    pub name: String,
    /// The function's path or the source line, which separates unrelated annotations of the same name.
    pub origin: String,
    /// The unit, if the label is a counter's.
    pub unit: String,
    /// The label's events carry their own names, and each name gets a row.
    pub is_unnamed: bool,
    /// The label belongs to a `per_poll` function, whose start/end ranges are its calls.
    pub is_polled: bool,
}

impl Label {
    pub fn intern(self) -> &'static Self {
        static ALL: LazyLock<Mutex<HashMap<Label, &Label>>> = LazyLock::new(Mutex::default);
        let mut all = ALL.lock().expect("no reader panics");
        let id = all.len() as u32;
        all.entry(Self { id: 0, ..self })
            .or_insert_with_key(|label| {
                Box::leak(Box::new(Self {
                    id,
                    ..label.clone()
                }))
            })
    }
}

#[derive(Clone, Copy)]
pub struct Annotation<'a> {
    pub label: &'static Label,
    /// A name that was formatted or made at run time. It is checked for UTF-8 only if it is shown.
    pub name: Option<&'a [u8]>,
    pub fields: Fields<'a>,
}

impl<'a> Annotation<'a> {
    /// An annotation without a formatted name or fields.
    pub fn plain(label: &'static Label) -> Self {
        Self {
            label,
            name: None,
            fields: Fields::default(),
        }
    }

    /// The name as a timeline shows it.
    pub fn full_name(&self) -> Cow<'a, str> {
        match self.name {
            Some(name) => String::from_utf8_lossy(name),
            None => self.label.name.as_str().into(),
        }
    }

    /// Whether a user means this one call by `text`: its formatted name, with or without its domain.
    #[inline]
    pub fn has_formatted_name(&self, text: &str) -> bool {
        let before = self
            .name
            .and_then(|name| text.as_bytes().strip_suffix(name));
        before.is_some_and(|before| {
            let domain = before.strip_suffix(b": ");
            !text.is_empty() && (before.is_empty() || domain == Some(self.label.domain.as_bytes()))
        })
    }

    /// A hash that tells the formatted names of one row apart, or `None` if there is no such name.
    pub fn formatted_name_hash(&self) -> Option<u64> {
        let name = self.name.filter(|_| !self.label.is_unnamed)?;
        Some(foldhash::quality::FixedState::default().hash_one(name))
    }

    /// The name of the annotation's row: the template, where the name is formatted.
    pub fn row_name(&self) -> Cow<'a, str> {
        match self.label.is_unnamed {
            true => self.full_name(),
            false => self.label.name.as_str().into(),
        }
    }

    pub fn keep(&self) -> KeptAnnotation {
        let (name, fields) = (self.name.unwrap_or_default(), self.fields.encoded());
        let mut bytes = Vec::with_capacity(name.len() + fields.len());
        bytes.extend_from_slice(name);
        bytes.extend_from_slice(fields);
        KeptAnnotation {
            label: self.label,
            name_length: self.name.map(<[u8]>::len),
            bytes,
        }
    }
}

/// An [`Annotation`] that borrows nothing.
#[derive(Clone)]
pub struct KeptAnnotation {
    label: &'static Label,
    name_length: Option<usize>,
    /// The formatted name, followed by the encoded fields.
    bytes: Vec<u8>,
}

impl KeptAnnotation {
    pub fn get(&self) -> Annotation<'_> {
        let (name, fields) = self.bytes.split_at(self.name_length.unwrap_or(0));
        Annotation {
            label: self.label,
            name: self.name_length.map(|_| name),
            fields: Fields::new(fields),
        }
    }

    /// Adds fields, which replace earlier fields with the same keys.
    pub fn add_fields(&mut self, later: Fields<'_>) {
        self.bytes.extend_from_slice(later.encoded());
    }
}
