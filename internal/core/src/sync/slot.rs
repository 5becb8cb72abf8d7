//! References that threads share. Every annotation reads one, and `OnceLock` can neither be set
//! again nor survive a fork in mid-write.

use super::primitives::atomic::AtomicPtr;
use super::primitives::constant;
use std::marker::PhantomData;
use std::ptr::{from_ref, null_mut};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

/// An `Option<&'static T>`.
pub struct Slot<T: 'static>(AtomicPtr<T>, PhantomData<&'static T>);

impl<T> Slot<T> {
    constant! {
        pub fn empty() -> Self {
            Self(AtomicPtr::new(null_mut()), PhantomData)
        }
    }

    #[inline]
    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: the pointer is null, or was a `&'static T`.
        unsafe { self.0.load(Acquire).as_ref() }
    }

    pub fn set(&self, value: &'static T) {
        self.0.store(from_ref(value).cast_mut(), Release);
    }

    /// Sets the value unless it has changed from `old`, and says whether it did.
    pub fn replace(&self, old: Option<&'static T>, value: &'static T) -> bool {
        let old = old.map_or(null_mut(), |old| from_ref(old).cast_mut());
        let new = from_ref(value).cast_mut();
        self.0.compare_exchange(old, new, AcqRel, Acquire).is_ok()
    }

    /// The value. Threads that race for the first may each make one, and all get the same.
    #[inline]
    pub fn get_or_set(&self, make: impl FnOnce() -> &'static T) -> &'static T {
        self.get().unwrap_or_else(|| {
            let value = make();
            self.replace(None, value);
            self.get().unwrap_or(value)
        })
    }
}

/// A `&'static T`, which needs no test for null.
pub struct FilledSlot<T: 'static>(AtomicPtr<T>, PhantomData<&'static T>);

impl<T> FilledSlot<T> {
    constant! {
        pub fn new(value: &'static T) -> Self {
            Self(AtomicPtr::new(from_ref(value).cast_mut()), PhantomData)
        }
    }

    #[inline(always)]
    pub fn get(&self) -> &'static T {
        // SAFETY: the pointer was a `&'static T`.
        unsafe { &*self.0.load(Acquire) }
    }

    /// An exchange, so that of two threads that set it, the later sees all that the earlier did.
    pub fn set(&self, value: &'static T) {
        self.0.swap(from_ref(value).cast_mut(), AcqRel);
    }
}
