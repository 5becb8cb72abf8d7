//! All that is static about an annotation. A label lasts as long as the process, so a back end
//! prepares for it once, and an event carries only its values.

use super::cached::Cached;
use super::domain::DomainEntry;
use crate::events::text::CleanStr;
use crate::map::{self, Map};
use crate::sync::lock::Lock;
use crate::sync::slot::Slot;
use crate::sync::table::Table;
use gpu_annotate_types::color::Color;
use gpu_annotate_types::level::Level;
use gpu_annotate_types::value::Value;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

pub struct Label {
    /// Counts from 1, without gaps.
    pub id: u32,
    pub domain: &'static DomainEntry,
    /// A static name or a format string. Empty if events bring their own names.
    pub text: CleanStr<'static>,
    /// A counter's.
    pub unit: CleanStr<'static>,
    pub constants: &'static Constants,
    pub handle: Cached,
    /// The label that was last derived from this one.
    twin: Slot<Label>,
    is_polled: AtomicBool,
}

/// What a call site knows while it is compiled, beside its name and domain.
#[derive(Clone, Copy)]
pub struct Constants {
    /// The file and the line.
    pub location: Option<(&'static str, u32)>,
    /// What tells code apart that has its name by accident; otherwise empty.
    pub origin: &'static str,
    pub is_template: bool,
    pub color: Color,
    pub category: Option<Value<'static>>,
    pub level: Level,
    pub sync: bool,
    /// Its ranges are allocations, which are no time spent and belong to no stream.
    pub is_lifetime: bool,
    /// Each key, with its value if that is a literal string.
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
    /// A label that is one call site's own.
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
            twin: Slot::empty(),
            is_polled: AtomicBool::new(false),
        }));
        BY_ID.set(label.id, label);
        label
    }

    /// The one label that all share who give these parts.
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

    /// Stands for all names in the default domain that are made at run time and not registered.
    pub fn unnamed() -> &'static Self {
        static UNNAMED: Slot<Label> = Slot::empty();
        UNNAMED
            .get_or_set(|| Self::shared(DomainEntry::unnamed(), CleanStr::EMPTY, CleanStr::EMPTY))
    }

    pub fn by_id(id: u32) -> Option<&'static Self> {
        BY_ID.get(id)
    }

    /// The same name in another domain.
    pub fn in_domain(&'static self, domain: &'static DomainEntry) -> &'static Self {
        if self.domain.id == domain.id {
            return self;
        }
        match self.twin.get() {
            Some(twin) if twin.domain.id == domain.id => twin,
            _ => {
                let twin = Self::shared(domain, self.text, self.unit);
                self.twin.set(twin);
                twin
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

    pub fn is_unnamed(&self) -> bool {
        self.text.is_empty() && self.constants.location.is_none()
    }
}
