//! What the tool hands out: asked for once, and again after a fork or a domain's destruction.

use super::limits;
use gpu_annotate_core::events::text::{CleanString, Cut};
use gpu_annotate_core::labels::cached::Cached;
use gpu_annotate_core::labels::domain::DomainEntry;
use gpu_annotate_core::labels::label::Label;
use gpu_annotate_core::map::{self, Map};
use gpu_annotate_core::sync::lock::Lock;
use gpu_annotate_sys::nvtx::{Domain, Text, Tool};

/// Named categories count up from here, clear of the numbers that people pick.
const FIRST_NAMED_CATEGORY: u32 = 0x7000_0001;

/// The value in `cache`, or else what `ask` gives. That must not come back here.
#[inline]
pub fn cached(cache: &Cached, domain: &DomainEntry, ask: impl Fn() -> u64) -> u64 {
    #[cold]
    fn fill(cache: &Cached, stamp: u64, ask: &dyn Fn() -> u64) -> u64 {
        static ASKING: Lock<()> = Lock::new(());
        ASKING.with(|()| cache.get(stamp).unwrap_or_else(|| cache.set(stamp, ask())))
    }
    let stamp = domain.stamp();
    cache.get(stamp).unwrap_or_else(|| fill(cache, stamp, &ask))
}

#[inline]
pub fn domain(tool: Tool, domain: &DomainEntry) -> Domain {
    if domain.name.is_empty() {
        return Domain::default();
    }
    let create = || tool.create_domain(domain.name.as_c_str()).to_bits();
    // SAFETY: nothing else writes this cache.
    unsafe { Domain::from_bits(cached(&domain.handle, domain, create)) }
}

pub fn destroy_domain(tool: Tool, domain: &DomainEntry) {
    if let Some(bits) = domain.handle.get(domain.stamp()) {
        // SAFETY: the bits come from `domain`, above. Nothing holds the domain any more, and its
        // stamp is about to change, which voids all handles in it.
        unsafe { tool.destroy_domain(Domain::from_bits(bits)) };
    }
}

/// The label's name, if that is static. Only a registered name can start a capture.
#[inline]
pub fn registered_name(tool: Tool, label: &Label) -> Option<Text> {
    if label.constants.is_template || label.is_unnamed() {
        return None;
    }
    let handle = domain(tool, label.domain);
    let register = || Text::to_bits(tool.register(handle, label.text.as_c_str()));
    // SAFETY: nothing else writes this cache.
    unsafe { Text::from_bits(cached(&label.handle, label.domain, register)) }
}

/// The id of the label's counter for floats or for integers, or 0 if the tool has none.
#[inline]
pub fn counter(tool: Tool, handle: Domain, label: &Label, cache: &Cached, is_float: bool) -> u64 {
    cached(cache, label.domain, || {
        let unit = CleanString::new(format_args!("{}", Cut(label.unit.as_str(), limits::WORD)));
        let (name, unit) = (label.text.as_c_str(), unit.get().as_c_str());
        tool.register_counter(handle, name, unit, is_float)
            .unwrap_or(0)
    })
}

/// A category with a name, in one domain.
pub struct NamedCategory {
    id: u32,
    name: CleanString,
    /// Filled once the tool has been told the name.
    announcement: Cached,
}

impl NamedCategory {
    pub fn of(domain: &DomainEntry, name: &str) -> &'static Self {
        type ByName = Map<Box<str>, &'static NamedCategory>;
        static BY_DOMAIN: Lock<Map<u32, ByName>> = Lock::new(map::empty());
        BY_DOMAIN.with(|by_domain| {
            let by_name = by_domain.entry(domain.id).or_default();
            if let Some(category) = by_name.get(name) {
                return *category;
            }
            let category: &Self = Box::leak(Box::new(Self {
                id: FIRST_NAMED_CATEGORY + by_name.len() as u32,
                name: CleanString::of(name),
                announcement: Cached::default(),
            }));
            by_name.insert(name.into(), category);
            category
        })
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.name.get().as_str() == name
    }

    pub fn id(&self, tool: Tool, entry: &DomainEntry) -> u32 {
        let handle = domain(tool, entry);
        cached(&self.announcement, entry, || {
            tool.name_category(handle, self.id, self.name.get().as_c_str());
            0
        });
        self.id
    }
}
