//! Domains. An entry lasts as long as the process, though profilers may be told of its end.

use super::cached::Cached;
use crate::events::text::CleanStr;
use crate::fork::fork_generation;
use crate::map::{self, Map};
use crate::sync::lock::Lock;
use crate::sync::slot::Slot;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};

pub struct DomainEntry {
    /// Counts from 1, without gaps.
    pub id: u32,
    /// Empty for the default domain.
    pub name: CleanStr<'static>,
    pub handle: Cached,
    is_permanent: AtomicBool,
    /// Its users. Those of a permanent domain are not counted.
    holds: AtomicUsize,
    /// How often it was destroyed.
    deaths: AtomicU32,
}

static BY_NAME: Lock<Map<&'static str, &'static DomainEntry>> = Lock::new(map::empty());

impl DomainEntry {
    /// The default domain.
    pub fn unnamed() -> &'static Self {
        static DEFAULT: Slot<DomainEntry> = Slot::empty();
        DEFAULT.get_or_set(|| Self::permanent(CleanStr::EMPTY))
    }

    pub fn permanent(name: CleanStr<'_>) -> &'static Self {
        let domain = Self::held(name);
        domain.make_permanent();
        domain
    }

    /// The domain of this name, with one more hold.
    pub fn held(name: CleanStr<'_>) -> &'static Self {
        BY_NAME.with(|by_name| {
            let known = by_name.get(name.as_str()).copied();
            let domain = known.unwrap_or_else(|| Self::new(name));
            by_name.insert(domain.name.as_str(), domain);
            domain.hold();
            domain
        })
    }

    fn new(name: CleanStr<'_>) -> &'static Self {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        Box::leak(Box::new(Self {
            id: NEXT.fetch_add(1, Relaxed),
            name: name.leak(),
            handle: Cached::default(),
            is_permanent: AtomicBool::new(name.is_empty()),
            holds: AtomicUsize::new(0),
            deaths: AtomicU32::new(0),
        }))
    }

    #[inline]
    pub fn is_permanent(&self) -> bool {
        self.is_permanent.load(Relaxed)
    }

    pub fn make_permanent(&self) {
        self.is_permanent.store(true, Relaxed);
    }

    /// Changes whenever what a profiler handed out for this domain becomes void. Never 0.
    #[inline]
    pub fn stamp(&self) -> u64 {
        u64::from(fork_generation()) << 32 | u64::from(self.deaths.load(Relaxed))
    }

    #[inline]
    pub fn hold(&self) {
        if !self.is_permanent() {
            self.holds.fetch_add(1, Relaxed);
        }
    }

    /// Gives up a hold, and says whether it was the last.
    #[inline]
    pub fn release(&self) -> bool {
        !self.is_permanent() && self.holds.fetch_sub(1, AcqRel) == 1
    }

    /// Calls `announce` and voids all handles, unless another thread has taken a hold meanwhile.
    pub fn destroy(&self, announce: impl FnOnce()) {
        BY_NAME.try_with(|_| {
            if self.holds.load(Acquire) == 0 && !self.is_permanent() {
                announce();
                self.deaths.fetch_add(1, Relaxed);
            }
        });
    }
}
