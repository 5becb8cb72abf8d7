//! Domains. An entry is never freed, although profilers may be told that its domain was destroyed.

use super::cached::Cached;
use crate::fork::fork_generation;
use crate::lock::Lock;
use crate::map::{self, Map};
use crate::sync::slot::Slot;
use crate::text::CleanStr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};

pub struct DomainEntry {
    /// A sequential id, starting at 1.
    pub id: u32,
    /// The domain's name, which is empty for the default domain.
    pub name: CleanStr<'static>,
    pub handle: Cached,
    is_permanent: AtomicBool,
    /// The number of references to the domain. A permanent domain's are not counted.
    holds: AtomicUsize,
    /// The number of times that the domain has been destroyed.
    times_destroyed: AtomicU32,
}

static BY_NAME: Lock<Map<&'static str, &'static DomainEntry>> = Lock::new(map::empty());

impl DomainEntry {
    /// Returns the default domain.
    pub fn unnamed() -> &'static Self {
        static DEFAULT: Slot<DomainEntry> = Slot::empty();
        DEFAULT.get_or_set(|| Self::permanent(CleanStr::EMPTY))
    }

    /// Returns the domain with this name, and makes sure that it is never destroyed.
    pub fn permanent(name: CleanStr<'_>) -> &'static Self {
        let domain = Self::held(name);
        domain.make_permanent();
        domain
    }

    /// Returns the domain with this name, and takes a reference to it.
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
            times_destroyed: AtomicU32::new(0),
        }))
    }

    #[inline]
    pub fn is_permanent(&self) -> bool {
        self.is_permanent.load(Relaxed)
    }

    pub fn make_permanent(&self) {
        self.is_permanent.store(true, Relaxed);
    }

    /// Returns a non-zero value that changes whenever the profiler's handles for this domain become
    /// invalid: at a fork, and when the domain is destroyed.
    #[inline]
    pub fn stamp(&self) -> u64 {
        u64::from(fork_generation()) << 32 | u64::from(self.times_destroyed.load(Relaxed))
    }

    #[inline]
    pub fn hold(&self) {
        if !self.is_permanent() {
            self.holds.fetch_add(1, Relaxed);
        }
    }

    /// Releases a reference, and returns whether it was the last.
    #[inline]
    pub fn release(&self) -> bool {
        !self.is_permanent() && self.holds.fetch_sub(1, AcqRel) == 1
    }

    /// Calls `announce` and invalidates all handles, unless another thread has taken a reference
    /// meanwhile.
    pub fn destroy(&self, announce: impl FnOnce()) {
        BY_NAME.try_with(|_| {
            if self.holds.load(Acquire) == 0 && !self.is_permanent() {
                announce();
                self.times_destroyed.fetch_add(1, Relaxed);
            }
        });
    }
}
