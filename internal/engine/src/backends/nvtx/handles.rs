//! Caches for the tool's handles: domains, strings, counters and categories. Each is requested
//! once, and again after a fork or after its domain was destroyed.

use super::limits;
use gpu_annotate_core::labels::cached::Cached;
use gpu_annotate_core::labels::domain::DomainEntry;
use gpu_annotate_core::labels::label::Label;
use gpu_annotate_core::lock::Lock;
use gpu_annotate_core::map::{self, Map};
use gpu_annotate_core::text::{CleanString, Cut};
use gpu_annotate_sys::nvtx::{Domain, Text, Tool};

/// The id of a domain's first named category. It is far above the ids that users choose themselves.
const FIRST_NAMED_CATEGORY: u32 = 0x7000_0001;

/// Returns the value in `cache`, or fills the cache by calling `ask`. `ask` runs under a lock, and
/// must not call this function.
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

/// Returns the tool's handle for a domain, and creates it on first use.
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
        // SAFETY: the function `domain` stored these bits. Nothing holds the domain any more, and
        // its stamp is about to change, which invalidates all cached handles in it.
        unsafe { tool.destroy_domain(Domain::from_bits(bits)) };
    }
}

/// Returns the registered string for the label's name, if that name is static. Only a registered
/// name can start a capture in nsys.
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

/// Returns the id of the label's float or integer counter, or 0 if the tool has no counters.
#[inline]
pub fn counter(tool: Tool, handle: Domain, label: &Label, cache: &Cached, is_float: bool) -> u64 {
    cached(cache, label.domain, || {
        let unit = CleanString::new(format_args!(
            "{}",
            Cut(label.unit.as_str(), limits::MAX_KEY_BYTES)
        ));
        let (name, unit) = (label.text.as_c_str(), unit.get().as_c_str());
        tool.register_counter(handle, name, unit, is_float)
            .unwrap_or(0)
    })
}

/// A named category of one domain. NVTX events carry only its numeric id.
pub struct NamedCategory {
    id: u32,
    name: CleanString,
    /// Set once the name has been sent to the tool.
    announcement: Cached,
}

impl NamedCategory {
    /// Returns the domain's category with this name, and assigns it an id on first use.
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

    /// Returns the category's id, after sending its name to the tool if that has not been done.
    pub fn id(&self, tool: Tool, entry: &DomainEntry) -> u32 {
        let handle = domain(tool, entry);
        cached(&self.announcement, entry, || {
            tool.name_category(handle, self.id, self.name.get().as_c_str());
            0
        });
        self.id
    }
}
