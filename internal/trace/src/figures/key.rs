//! What tells one row from another.

use std::borrow::Cow;

/// Events with equal keys share a row.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key<'a> {
    /// Empty for the default domain.
    pub domain: Cow<'a, str>,
    /// The name, or the template of a formatted one.
    pub name: Cow<'a, str>,
    /// See [`Definition::origin`](crate::Definition::origin).
    pub origin: Cow<'a, str>,
    /// Whatever a reader splits rows by, such as a field's value. The recorder leaves it empty.
    pub group: Cow<'a, str>,
}

/// The name under which names share a row when there is no room for them.
pub(crate) const OTHER_NAMES: &str = "(other names)";
const OTHER_VALUES: &str = "(other values)";

impl Key<'_> {
    /// A copy that borrows nothing.
    pub fn to_static(&self) -> Key<'static> {
        Key {
            domain: self.domain.to_string().into(),
            name: self.name.to_string().into(),
            origin: self.origin.to_string().into(),
            group: self.group.to_string().into(),
        }
    }

    pub(crate) fn without_origin(&self) -> Key<'_> {
        Key {
            domain: Cow::Borrowed(&self.domain),
            name: Cow::Borrowed(&self.name),
            origin: Cow::Borrowed(""),
            group: Cow::Borrowed(&self.group),
        }
    }

    /// The key that it shares with its name's other groups.
    pub(crate) fn among_other_values(&self) -> Key<'_> {
        Key {
            origin: Cow::Borrowed(&self.origin),
            group: OTHER_VALUES.into(),
            ..self.without_origin()
        }
    }

    /// The key that it shares with its domain's other names.
    pub(crate) fn among_other_names(&self) -> Key<'_> {
        Key {
            domain: Cow::Borrowed(&self.domain),
            name: OTHER_NAMES.into(),
            ..Key::default()
        }
    }

    /// How much of [`Options::room_for_names`](crate::Options::room_for_names) its row takes.
    pub(crate) fn weight(&self) -> usize {
        self.name.len() + self.group.len() + 512
    }
}

/// A key in less than half the memory: its four texts in one.
#[derive(Clone)]
pub struct PackedKey {
    text: Box<str>,
    /// Where the name, the origin and the group start.
    starts: [usize; 3],
}

impl PackedKey {
    pub fn new(key: &Key<'_>) -> Self {
        let name_at = key.domain.len();
        let origin_at = name_at + key.name.len();
        Self {
            text: [&*key.domain, &key.name, &key.origin, &key.group]
                .concat()
                .into(),
            starts: [name_at, origin_at, origin_at + key.origin.len()],
        }
    }

    #[inline]
    pub fn get(&self) -> Key<'_> {
        let [name_at, origin_at, group_at] = self.starts;
        Key {
            domain: self.text[..name_at].into(),
            name: self.text[name_at..origin_at].into(),
            origin: self.text[origin_at..group_at].into(),
            group: self.text[group_at..].into(),
        }
    }
}

/// A row of one [`ThreadFigures`](crate::ThreadFigures).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RowId(pub(crate) u32);

impl RowId {
    /// Rows count from 0, without gaps.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}
