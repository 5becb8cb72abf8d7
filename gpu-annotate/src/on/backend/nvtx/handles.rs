//! What the tool handed out: asked for once, and again after a fork or a domain's destruction.

use super::{Nvtx, limits};
use crate::engine::labels::{Cached, Domain, Label};
use crate::engine::lock::Lock;
use crate::engine::note::{Note, Stored};
use crate::engine::text::{Clean, Cut, Owned};
use crate::value::Value;
use gpu_annotate_sys::nvtx::{self, Message, Text};
use std::collections::BTreeMap;

/// Named categories count up from here, clear of the numbers that people pick.
const FIRST_NAMED_CATEGORY: u32 = 0x7000_0001;

/// All that is registered in one domain.
#[derive(Default)]
pub struct Registered {
    stamp: u64,
    categories: BTreeMap<Box<str>, u32>,
    /// By label, and whether for floats.
    counters: BTreeMap<(u32, bool), Option<u64>>,
    /// By the fields' names and types.
    pub schemas: BTreeMap<Box<[u8]>, Option<u64>>,
}

static REGISTERED: Lock<BTreeMap<u32, Registered>> = Lock::new(BTreeMap::new());

pub fn with_registered<R>(domain: &Domain, work: impl FnOnce(&mut Registered) -> R) -> R {
    REGISTERED.with(|domains| {
        let registered = domains.entry(domain.id).or_default();
        if registered.stamp != domain.stamp() {
            *registered = Registered { stamp: domain.stamp(), ..Registered::default() };
        }
        work(registered)
    })
}

#[inline]
fn cached(cache: &Cached, domain: &Domain, ask: impl FnOnce() -> usize) -> usize {
    #[cold]
    fn fill(cache: &Cached, domain: &Domain, ask: impl FnOnce() -> usize) -> usize {
        let stamp = domain.stamp();
        with_registered(domain, |_| cache.get(stamp).unwrap_or_else(|| cache.set(stamp, ask())))
    }
    cache.get(domain.stamp()).unwrap_or_else(|| fill(cache, domain, ask))
}

impl Nvtx {
    #[inline]
    pub(super) fn domain(&self, domain: &Domain) -> nvtx::Domain {
        if domain.name.is_empty() {
            return nvtx::Domain::default();
        }
        let bits =
            cached(&domain.handle, domain, || self.tool.create_domain(domain.name.as_c_str()).to_bits());
        // SAFETY: nothing else writes this cache.
        unsafe { nvtx::Domain::from_bits(bits) }
    }

    pub(super) fn forget(&self, domain: &Domain) {
        if let Some(bits) = domain.handle.get(domain.stamp()) {
            // SAFETY: the bits come from `domain`, above. Nothing holds the domain any more, and its
            // stamp is about to change, which voids all handles in it.
            unsafe { self.tool.destroy_domain(nvtx::Domain::from_bits(bits)) };
        }
        REGISTERED.with(|domains| domains.remove(&domain.id));
    }

    /// Static names are registered, since only those can start a capture.
    #[inline]
    pub(super) fn message<'a>(&self, note: &'a Note) -> Message<'a> {
        let registered = if note.name.is_none() && !note.label.location.is_some_and(|site| site.is_template) {
            self.text(note.label)
        } else {
            None
        };
        registered.map_or_else(|| Message::Narrow(note.name().as_c_str()), Message::Registered)
    }

    fn text(&self, label: &Label) -> Option<Text> {
        let domain = self.domain(label.domain);
        let bits = cached(&label.handle, label.domain, || {
            Text::to_bits(self.tool.register(domain, label.text.as_c_str()))
        });
        // SAFETY: nothing else writes this cache.
        unsafe { Text::from_bits(bits) }
    }

    #[inline]
    pub(super) fn category(&self, note: &Note) -> u32 {
        match note.category {
            Some(Stored::Number(Value::U64(id))) => id as u32,
            Some(Stored::Text(name)) => self.named_category(note.domain(), note.texts.get(name)),
            _ => 0,
        }
    }

    fn named_category(&self, domain: &Domain, name: Clean<'_>) -> u32 {
        let handle = self.domain(domain);
        with_registered(domain, |Registered { categories, .. }| {
            categories.get(name.as_str()).copied().unwrap_or_else(|| {
                let id = FIRST_NAMED_CATEGORY + categories.len() as u32;
                self.tool.name_category(handle, id, name.as_c_str());
                categories.insert(name.as_str().into(), id);
                id
            })
        })
    }

    pub(super) fn counter(&self, label: &Label, float: bool) -> Option<u64> {
        let handle = self.domain(label.domain);
        let register = || {
            let unit = Owned::new(format_args!("{}", Cut(label.unit.as_str(), limits::WORD)));
            self.tool.register_counter(handle, label.text.as_c_str(), unit.get().as_c_str(), float)
        };
        with_registered(label.domain, |registered| {
            *registered.counters.entry((label.id, float)).or_insert_with(register)
        })
    }
}
