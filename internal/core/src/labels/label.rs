//! The static part of an annotation. A label is never freed, so a back end prepares for it once,
//! and each event carries only its run-time values.

use super::cached::Cached;
use super::domain::DomainEntry;
use crate::lock::Lock;
use crate::map::{self, Map};
use crate::sync::slot::Slot;
use crate::sync::table::Table;
use crate::text::CleanStr;
use gpu_annotate_types::color::Color;
use gpu_annotate_types::level::Level;
use gpu_annotate_types::value::Value;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

pub struct Label {
    /// A sequential id, starting at 1.
    pub id: u32,
    pub domain: &'static DomainEntry,
    /// A static name or a format string. It is empty if each event has its own name.
    pub text: CleanStr<'static>,
    /// The unit, if this is a counter's label.
    pub unit: CleanStr<'static>,
    pub constants: &'static Constants,
    pub handle: Cached,
    /// Caches the latest result of [`Self::in_domain`].
    in_other_domain: Slot<Label>,
    is_polled: AtomicBool,
}

/// The options of a call site that are known at compile time, apart from its name and domain.
#[derive(Clone, Copy)]
pub struct Constants {
    /// The file and the line.
    pub location: Option<(&'static str, u32)>,
    /// A key that separates sites whose names match by accident, such as two default names. It is
    /// empty for other sites.
    pub origin: &'static str,
    pub is_template: bool,
    pub color: Color,
    pub category: Option<Value<'static>>,
    pub level: Level,
    pub sync: bool,
    /// Whether the ranges are lifetimes of allocations, which do not count as time spent and have
    /// no stream.
    pub is_lifetime: bool,
    /// Each field's key, with its value if that is a string literal.
    pub fields: &'static [(CleanStr<'static>, Option<CleanStr<'static>>)],
}

impl Constants {
    pub const NONE: Self = Self {
        location: None,
        origin: "",
        is_template: false,
        color: Color::NONE,
        category: None,
        level: Level::Info,
        sync: false,
        is_lifetime: false,
        fields: &[],
    };
}

static BY_ID: Table<Label> = Table::empty();

impl Label {
    /// Creates a label that belongs to a single call site.
    pub fn new(
        domain: &'static DomainEntry,
        text: CleanStr<'_>,
        unit: CleanStr<'_>,
        constants: &'static Constants,
    ) -> &'static Self {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        let label = Box::leak(Box::new(Self {
            id: NEXT.fetch_add(1, Relaxed),
            domain,
            text: text.leak(),
            unit: unit.leak(),
            constants,
            handle: Cached::default(),
            in_other_domain: Slot::empty(),
            is_polled: AtomicBool::new(false),
        }));
        BY_ID.set(label.id, label);
        label
    }

    /// Returns the label that is shared by all callers with this domain, name and unit.
    pub fn shared(
        domain: &'static DomainEntry,
        text: CleanStr<'_>,
        unit: CleanStr<'_>,
    ) -> &'static Self {
        type Parts = (u32, &'static str, &'static str);
        static SHARED: Lock<Map<Parts, &'static Label>> = Lock::new(map::empty());
        SHARED.with(|shared| {
            if let Some(label) = shared.get(&(domain.id, text.as_str(), unit.as_str())) {
                return *label;
            }
            let label = Self::new(domain, text, unit, &Constants::NONE);
            shared.insert((domain.id, label.text.as_str(), label.unit.as_str()), label);
            label
        })
    }

    /// Returns the label for all unregistered run-time names in the default domain.
    pub fn unnamed() -> &'static Self {
        static UNNAMED: Slot<Label> = Slot::empty();
        UNNAMED
            .get_or_set(|| Self::shared(DomainEntry::unnamed(), CleanStr::EMPTY, CleanStr::EMPTY))
    }

    pub fn by_id(id: u32) -> Option<&'static Self> {
        BY_ID.get(id)
    }

    /// Returns the shared label with this label's name and unit in another domain.
    pub fn in_domain(&'static self, domain: &'static DomainEntry) -> &'static Self {
        if self.domain.id == domain.id {
            return self;
        }
        match self.in_other_domain.get() {
            Some(in_other_domain) if in_other_domain.domain.id == domain.id => in_other_domain,
            _ => {
                let in_other_domain = Self::shared(domain, self.text, self.unit);
                self.in_other_domain.set(in_other_domain);
                in_other_domain
            }
        }
    }

    /// Marks this as the label of a `per_poll` function. Call it before the label's first event.
    pub fn set_polled(&self) {
        self.is_polled.store(true, Relaxed);
    }

    /// Returns whether this is the label of a `per_poll` function. Its push/pop ranges are then polls,
    /// and its start/end ranges are whole calls.
    pub fn is_polled(&self) -> bool {
        self.is_polled.load(Relaxed)
    }

    /// Returns whether each event of this label has its own name.
    pub fn is_unnamed(&self) -> bool {
        self.text.is_empty() && self.constants.location.is_none()
    }
}
