//! The keys that identify rows.

use std::borrow::Cow;

/// The identity of a row. Events with equal keys share a row.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key<'a> {
    /// The domain's name, which is empty for the default domain.
    pub domain: Cow<'a, str>,
    /// The name, or the template of a formatted one.
    pub name: Cow<'a, str>,
    /// Distinguishes unrelated code of one name. See
    /// [`Definition::origin`](crate::Definition::origin).
    pub origin: Cow<'a, str>,
    /// The value by which a reader splits rows, such as a field's. The recorder leaves it empty.
    pub group: Cow<'a, str>,
}

/// The name of the row that all names share which found no room.
pub(crate) const OTHER_NAMES: &str = "(other names)";
const OTHER_VALUES: &str = "(other values)";

impl Key<'_> {
    /// Returns a copy that owns its strings.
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

    /// The key of the row that this name's groups share when they find no room.
    pub(crate) fn among_other_values(&self) -> Key<'_> {
        Key {
            origin: Cow::Borrowed(&self.origin),
            group: OTHER_VALUES.into(),
            ..self.without_origin()
        }
    }

    /// The key of the row that this domain's names share when they find no room.
    pub(crate) fn among_other_names(&self) -> Key<'_> {
        Key {
            domain: Cow::Borrowed(&self.domain),
            name: OTHER_NAMES.into(),
            ..Key::default()
        }
    }

    /// How many bytes of [`Options::room_for_names`](crate::Options::room_for_names) a row with
    /// this key takes.
    pub(crate) fn weight(&self) -> usize {
        self.name.len() + self.group.len() + 512
    }
}

/// A [`Key`] in less than half the memory, with its four strings in one allocation.
#[derive(Clone)]
pub struct PackedKey {
    text: Box<str>,
    /// The offsets in `text` of the name, the origin and the group.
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

/// The id of a row in one [`ThreadFigures`](crate::ThreadFigures).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RowId(pub(crate) u32);

impl RowId {
    /// The row's index. Rows are numbered from 0, without gaps.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}
